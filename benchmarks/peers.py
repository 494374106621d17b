"""Our models as a careful PyTorch user would write them: no padding, bf16, fused attention and
AdamW, and a last layer for only the tokens that are read. They need nothing but torch.

peers.py DEVICE CELLS TOKENS [fp32] times the paper's model, on a GPU with variable-length flash
attention.
"""

import ctypes
import sys
import time
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

TYPE = torch.float32 if sys.argv[-1] == "fp32" else torch.bfloat16
Attend = Callable[[Tensor, Tensor, Tensor], Tensor]


def keep_freed_memory() -> None:
    """glibc would hand each large tensor back to the kernel, and page faults would dominate."""
    libc, trim_threshold, most_mappings = ctypes.CDLL("libc.so.6"), -1, -4
    libc.mallopt(most_mappings, 0)
    libc.mallopt(trim_threshold, -1)


def best_seconds(work: Callable[[], Tensor], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work().flatten()[0].item()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def product_rate() -> float:
    """Floating-point operations a second in large bf16 products."""
    a, b = (torch.randn(rows, 1024, dtype=torch.bfloat16) for rows in (8192, 1024))
    return 2 * 8192 * 1024**2 / best_seconds(lambda: F.linear(a, b), 20)


def in_sequences(count: int) -> Attend:
    """For that many sequences of one length."""

    def attend(*parts: Tensor) -> Tensor:
        batched = (part.unflatten(0, (count, -1)).transpose(1, 2) for part in parts)
        return F.scaled_dot_product_attention(*batched).transpose(1, 2).flatten(0, 1)

    return attend


def in_packed(query_lengths: Tensor, key_lengths: Tensor, device: str) -> Attend:
    lengths = query_lengths, key_lengths
    offsets = [F.pad(each.cumsum(0), (1, 0)).int().to(device) for each in lengths]
    longest = [int(each.max()) for each in lengths]

    def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        if q.is_cuda:
            flash = torch.ops.aten._flash_attention_forward
            return flash(q, k, v, *offsets, *longest, 0.0, False, False)[0]
        runs = torch.stack(lengths).unique_consecutive(dim=1, return_counts=True)
        of_queries, of_keys = (runs[0] * runs[1]).tolist()
        parts = zip(
            runs[1].tolist(), q.split(of_queries), k.split(of_keys), v.split(of_keys), strict=True
        )
        return torch.cat([in_sequences(count)(*run) for count, *run in parts])

    return attend


class Layer(nn.Module):
    def __init__(self, width: int, hidden: int, activation: nn.Module, norm_first: bool) -> None:
        super().__init__()
        self.width, self.norm_first = width, norm_first
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mix = nn.Sequential(nn.Linear(width, hidden), activation, nn.Linear(hidden, width))
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x: Tensor, attend: Attend, read: Tensor | None = None) -> Tensor:
        projected = self.qkv(self.norm1(x) if self.norm_first else x)
        q, k, v = projected.unflatten(1, (3, -1, 64)).unbind(1)
        if read is not None:
            x, q = x[read], q[read]
        x = x + self.out(attend(q, k, v).flatten(1))
        if self.norm_first:
            return x + self.mix(self.norm2(x))
        x = self.norm1(x).to(projected.dtype)
        return self.norm2(x + self.mix(x)).to(projected.dtype)


class Bert(nn.Module):
    """The shape of the 12-layer Geneformer."""

    def __init__(self, vocabulary: int, layers: int = 12) -> None:
        super().__init__()
        self.genes, self.ranks = nn.Embedding(vocabulary, 512), nn.Embedding(2048, 512)
        self.norm = nn.LayerNorm(512)
        self.layers = nn.ModuleList(Layer(512, 1024, nn.ReLU(True), False) for _ in range(layers))

    def forward(
        self, genes: Tensor, ranks: Tensor, attend: Attend, last: Attend, read: Tensor | None
    ) -> Tensor:
        x = self.norm(self.genes(genes) + self.ranks(ranks)).to(TYPE)
        for layer in self.layers[:-1]:
            x = layer(x, attend)
        return self.layers[-1](x, last, read)


class Vit(nn.Module):
    """With its layer scales folded away."""

    def __init__(self, width: int, patch: int) -> None:
        super().__init__()
        self.patches, self.norm = nn.Conv2d(3, width, patch, patch), nn.LayerNorm(width)
        self.positions = nn.Parameter(torch.randn((224 // patch) ** 2 + 1, width))
        self.layers = nn.ModuleList(Layer(width, 4 * width, nn.GELU(), True) for _ in range(12))

    def forward(self, pixels: Tensor) -> Tensor:
        tokens = F.pad(self.patches(pixels).flatten(2).transpose(1, 2), (0, 0, 1, 0))
        x = (tokens + self.positions).flatten(0, 1)
        for layer in self.layers:
            x = layer(x, in_sequences(len(pixels)))
        states = self.norm(x).view_as(tokens)
        return torch.cat([states[:, 0], states[:, 1:].mean(1)], 1)


def step_seconds(model: nn.Module, losses: list[Callable[[], Tensor]], repeats: int) -> float:
    optimiser = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def step() -> Tensor:
        for compute in losses:
            with torch.autocast(next(model.parameters()).device.type, TYPE, torch.float32 != TYPE):
                loss = compute()
            loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()
        return loss

    return best_seconds(step, repeats)


@torch.inference_mode()
def embed_rate(vocabulary: int, tokens: int) -> float:
    """Cells a second, from the layer before the last."""
    model, attend = Bert(vocabulary, 11).bfloat16(), in_sequences(1)
    genes, ranks = torch.randint(vocabulary, (tokens,)), torch.arange(tokens)
    return 1 / best_seconds(lambda: model(genes, ranks, attend, attend, None).mean(0), 6)


def pretrain_rate(vocabulary: int, tokens: int, cells: int) -> float:
    bert, attend = Bert(vocabulary), in_sequences(1)
    head = nn.Sequential(nn.Linear(512, 512), nn.ReLU(), nn.LayerNorm(512))
    genes, ranks = torch.randint(vocabulary, (tokens,)), torch.arange(tokens)
    hidden = torch.randperm(tokens)[: round(0.15 * tokens)]

    def loss() -> Tensor:
        states = head(bert(genes, ranks, attend, attend, hidden))
        return F.cross_entropy(F.linear(states, bert.genes.weight) / 512, genes[hidden])

    return cells / step_seconds(nn.ModuleList([bert, head]), [loss] * cells, 2)


def paper_rates(device: str, cells: int, tokens: float) -> tuple[float, float]:
    lengths = (tokens * (torch.rand(cells) + 0.5)).round().long().sort().values
    ranks = torch.cat([torch.arange(int(length)) for length in lengths]).to(device)
    genes, firsts = torch.randint_like(ranks, 156), (ranks == 0).nonzero().flatten()
    attention = [in_packed(each, lengths, device) for each in (lengths, torch.ones_like(lengths))]
    bert, pooler, classifier = Bert(156), nn.Linear(512, 512), nn.Linear(512, 42)
    layers = nn.ModuleList(Layer(512, 2048, nn.GELU(), False) for _ in range(6))
    model = nn.ModuleList([bert, pooler, layers, classifier]).to(device)

    def classify(members: Tensor) -> Tensor:
        x = pooler(bert(genes, ranks, *attention, firsts)).tanh()[members]
        for layer in layers:
            x = layer(x, in_sequences(len(members) // 32))
        return classifier(x.view(-1, 32, 512).mean(1))

    each_once = torch.arange(cells, device=device)
    labels = each_once[: cells // 32] % 42
    training = step_seconds(model, [lambda: F.cross_entropy(classify(each_once), labels)], 4)
    model.to(TYPE)
    members = torch.randint(cells, (32 * cells,), device=device)
    with torch.no_grad():
        return cells / training, cells / best_seconds(lambda: classify(members), 4)


if __name__ == "__main__":
    keep_freed_memory()
    rates = paper_rates(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
    print(f"PyTorch, {sys.argv[3]} tokens: trains {rates[0]:.0f} and maps {rates[1]:.0f} cells/s")
