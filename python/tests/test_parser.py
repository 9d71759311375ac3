"""Loading, parsing one sentence or many, and interrupting."""

import itertools
import json
import pickle
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import headward


def test_failures_are_statuses(owls):
    sentences = ["owls hoot", "hoot owls", "", "owls yodel", "owls " * 600, "owls \ud800"]
    statuses = [owls.parse(sentence).status for sentence in sentences]
    assert statuses == ["ok", "no-parse", "no-parse", "unknown-word", "limit", "unknown-word"]
    failed = owls.parse("owls yodel")
    assert (failed.problem, failed.best, list(failed)) == ("unknown words: yodel", None, [])


def test_options_match_the_command_line(owls, make_ambiguous_sentence):
    assert [len(owls.parse(make_ambiguous_sentence(2), n=n)) for n in (0, 1, 3, None)] == [
        0,
        1,
        3,
        5,
    ]
    assert owls.parse(make_ambiguous_sentence(39), count=True).count == 2622127042276492108820
    assert owls.parse("Zoë hoot").best.repairs == ["careless_subject"]
    assert owls.parse("Zoë hoot", strict=True).status == "no-parse"
    assert owls.parse("owls hoot", max_tokens=1).status == "limit"
    assert owls.parse(make_ambiguous_sentence(30), n=None, timeout=1e-9).status == "limit"
    assert owls.parse('(1, 0, 1, 1, "owls", 0, "null")', yy=True).tokens == ["owls"]


def test_list_input_is_pretokenized(english):
    assert english.parse(["It", "rains."]).tokens == ["It", "rains."]
    assert english.parse("It rains.").tokens == ["It", "rains", "."]


@pytest.mark.parametrize(
    ("sentence", "options", "error"),
    [
        (b"owls", {}, TypeError),
        (None, {}, TypeError),
        (["barn owls"], {}, ValueError),
        ("owls", {"readings": 2}, TypeError),
        ("owls", {"timeout": -1}, ValueError),
        ("owls", {"word_beam": 2}, ValueError),
        ("owls", {"tokenized": True, "yy": True}, ValueError),
    ],
)
def test_invalid_arguments_are_rejected(owls, sentence, options, error):
    with pytest.raises(error):
        owls.parse(sentence, **options)


def test_load_errors_name_the_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.tdl"):
        headward.Parser(tmp_path / "absent.tdl")
    (tmp_path / "config.tdl").write_text('grammar-top := "top.tdl".')
    (tmp_path / "top.tdl").write_text("\nsign := := .")
    with pytest.raises(headward.HeadwardError, match="top.tdl:2"):
        headward.Parser(tmp_path / "config.tdl")


def test_readings_are_indexed_like_a_list(owls, make_ambiguous_sentence):
    analysis = owls.parse(make_ambiguous_sentence(1), n=None)
    assert analysis[-1].derivation == analysis.readings[1].derivation != analysis[0].derivation
    with pytest.raises(IndexError):
        analysis[2]


def test_lazy_readings_are_complete_and_distinct(owls, make_ambiguous_sentence):
    lazy = [reading.derivation for reading in owls.readings(make_ambiguous_sentence(5))]
    assert lazy == [
        reading.derivation for reading in owls.parse(make_ambiguous_sentence(5), n=None)
    ]
    assert len(set(lazy)) == 132
    assert list(owls.readings("hoot owls")) == []


def test_lazy_readings_do_not_enumerate_the_forest(owls, make_ambiguous_sentence):
    assert len(list(itertools.islice(owls.readings(make_ambiguous_sentence(30)), 20))) == 20
    with pytest.raises(headward.LimitError, match=r"--max-readings \(10\)") as raised:
        list(owls.readings(make_ambiguous_sentence(5), max_readings=10))
    assert isinstance(raised.value, headward.HeadwardError)


def test_batch_output_matches_the_command_line(owls, owls_config, make_ambiguous_sentence):
    sentences = [make_ambiguous_sentence(index * 7 % 9) for index in range(200)] + ["hoot", "yodel"]
    command = ["headward", "parse", "-g", owls_config, "-f", "jsonl", "-n", "2"]
    expected = subprocess.check_output(command, input="\n".join(sentences), text=True).splitlines()
    assert [analysis.to_json() for analysis in owls.parse_many(sentences, n=2, jobs=3)] == expected
    assert list(owls.parse_to_json(iter(sentences), n=2)) == expected
    assert [json.loads(line)["input"] for line in expected] == sentences


def test_batch_read_ahead_is_bounded(owls):
    counter = itertools.count()
    analyses = owls.parse_many(("owls hoot" for _ in counter), jobs=2)
    assert len(list(itertools.islice(analyses, 3000))) == 3000
    assert next(counter) < 4100


def test_batch_raises_an_input_error_after_the_earlier_results(owls):
    analyses = owls.parse_many(["owls hoot", 7, "owls"])
    assert next(analyses).status == "ok"
    with pytest.raises(TypeError):
        next(analyses)
    with pytest.raises(TypeError, match="use parse for one"):
        owls.parse_many("owls hoot")


def test_threads_and_processes_share_a_parser(owls, make_ambiguous_sentence):
    sentences = [make_ambiguous_sentence(index % 6) for index in range(60)]
    expected = list(owls.parse_to_json(sentences))
    with ThreadPoolExecutor(4) as pool:
        assert [analysis.to_json() for analysis in pool.map(owls.parse, sentences)] == expected
    assert list(pickle.loads(pickle.dumps(owls)).parse_to_json(sentences)) == expected


@pytest.mark.parametrize("is_batch", [False, True])
def test_sigint_cancels_parsing(owls, make_ambiguous_sentence, is_batch):
    unbounded_options = {"n": 10**9, "max_readings": 10**9, "timeout": 30}
    # A background process of a shell script inherits SIG_IGN for SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer is Python code, so it only fires if the GIL has been released.
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        if is_batch:
            list(owls.parse_many([make_ambiguous_sentence(100)] * 50, **unbounded_options))
        else:
            owls.parse(make_ambiguous_sentence(100), **unbounded_options)
    for _ in range(50):
        start_time = time.process_time()
        time.sleep(0.1)
        if time.process_time() - start_time < 0.005:
            break
    else:
        pytest.fail("a thread is still parsing")
    assert owls.parse("owls hoot").status == "ok"


def test_read_sentences_handles_encodings_and_line_endings(tmp_path):
    path = tmp_path / "my corpus.txt"
    path.write_text("Zoe\u0308\r\n\r\nowls", encoding="utf-16")
    assert list(headward.read_sentences(path)) == ["Zoë", "owls"]
    path.write_text("owls\nZoë", encoding="latin1")
    assert list(headward.read_sentences(path, encoding="latin1")) == ["owls", "Zoë"]
    with pytest.raises(headward.HeadwardError, match="corpus.txt:2"):
        list(headward.read_sentences(path))


def test_running_text_is_split_lazily_and_keeps_its_offsets(owls: headward.Parser) -> None:
    pieces = itertools.cycle(["owls\nho", "ot\n", "\n"])
    first, second = itertools.islice(owls.split_sentences(pieces), 2)
    assert (first.text, second.span, second.starts_paragraph) == ("owls\nhoot", (11, 20), True)
    (analysis,) = owls.parse_many([second])
    assert (analysis.status, analysis.token_spans) == ("ok", [(11, 15), (16, 20)])
    with pytest.raises(TypeError):
        list(owls.split_sentences([b"owls hoot"]))
