import json
import os
import shutil
from pathlib import Path

import pytest
from support import cli, make_section, open_report, report_parts

# These start first, so that no worker is left with one of them at the end.
SLOW_FILES = {"test_histology", "test_ranks", "test_samples", "test_training", "test_tutorial"}


def pytest_configure(config):
    if config.getoption("numprocesses", None):
        # The workers fill the cores, and inherit these. Tests of threads ask for their own number.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        os.environ.setdefault("OMP_WAIT_POLICY", "passive")
        config.option.loadscopereorder = False


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.stem not in SLOW_FILES)


@pytest.fixture(scope="session")
def shared_data():
    folder = os.environ.get("TISSUEFORMER_TEST_DATA")
    if not folder:
        pytest.skip("TISSUEFORMER_TEST_DATA does not name the folder of public test data")
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def reference_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    for seed in range(3):
        make_section(seed).write_h5ad(folder / f"s{seed}.h5ad")
    return sorted(folder.glob("*.h5ad"))


@pytest.fixture(scope="session")
def model(reference_files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    cli("train", *reference_files, "--label", "region", "--steps", 80, "-o", folder)
    return folder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    from slides import random_encoder, save_encoder

    folder = tmp_path_factory.mktemp("encoder")
    save_encoder(random_encoder(intermediate_size=128), folder)
    (folder / "README.md").write_text("---\nlicense: apache-2.0\n---\n")
    return folder


@pytest.fixture(scope="session", autouse=True)
def with_scratch_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def query():
    return make_section(9)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def browser():
    from selenium import webdriver

    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in "headless", "no-sandbox", "disable-background-networking", "window-size=1200,1100":
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture
def assert_reported(request, subtests):
    """Checks that a part of a report holds some texts, and that a browser shows them and those that
    the report's script composes. Without a browser, only that second check is skipped."""

    def check(path, heading, *texts, composed=()):
        held = json.dumps(report_parts(path)[heading], ensure_ascii=False)
        for text in texts:
            assert text in held
        with subtests.test("in a browser"):
            shown = open_report(request.getfixturevalue("browser"), path)[heading]
            for text in *texts, *composed:
                assert text in shown

    return check
