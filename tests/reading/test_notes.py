import pytest

from sigterms.errors import SigtermsError
from sigterms.reading.labels import LabelRule
from sigterms.reading.new_notes import NewNotes
from sigterms.reading.notes import NoteReader
from sigterms.reading.roles import ColumnChoice


@pytest.fixture
def read(tmp_path):
    """The facts of files given as text, with / for a line break."""

    def read(*contents, **choice):
        paths = [tmp_path / f"{name}.csv" for name in "ab"[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content.replace("/", "\n"), encoding="utf-8")
        files = NoteReader(paths, ColumnChoice(**choice))
        read.columns, read.progress = files.columns, []
        read.texts = [t for batch in files.texts(read.progress.append) for t in batch.to_pylist()]
        return files.other_columns()

    return read


def test_columns_are_found_by_their_usual_names(read):
    facts = read(
        "HADM_ID, Subject ID ,TEXT,label,Readmit,Sex/"
        " 7,123,a,x,no,F/8,123.0,b,x,yes,/9,,c,x,no,f/10,,d,x,no,F"
    )
    assert read.columns == {
        "text": "TEXT",
        "label": "Readmit",
        "id": "HADM_ID",
        "group": "Subject ID",
    }
    assert list(facts.ids) == ["7", "8", "9", "10"]
    assert (facts.labels.classes, facts.labels.codes.tolist(), facts.labels.positive) == (
        ["0", "1"],
        [0, 1, 0, 0],
        "1",
    )
    assert facts.groups.tolist() == [0, 0, 1, 2]
    levels, codes = facts.kept.levels["sex"], facts.kept.codes["sex"]
    assert (levels, codes.tolist()) == (["F", "unknown"], [0, 1, 0, 0])


def test_several_files_are_one_corpus(read):
    facts = read("text,label,mrn/a,1,p/b,,q", "MRN;Label;Text/q;0;c/p ;0;d", drop_unlabelled=True)
    assert [read.texts[row] for row in facts.rows] == ["a", "c", "d"]
    assert list(facts.ids) == ["1", "3", "4"]
    assert facts.groups.tolist() == [0, 1, 0]
    assert facts.notices == ["Dropped 1 note with no label."]
    assert read.progress == sorted(read.progress) and read.progress[-1] == 1


def test_split_dates_and_kept_columns(read):
    facts = read(
        "body,y,part,day,Ward/a,1,Train,2 Jan 2024,B/b,0,TEST ,2024-03-01,A",
        text="Body", label="y", split="part", date="day", keep=("ward",),
    )  # fmt: skip
    assert facts.is_test.tolist() == [False, True]
    assert facts.dates.astype(str).tolist() == ["2024-01-02T00:00:00", "2024-03-01T00:00:00"]
    assert facts.kept.levels["Ward"] == ["A", "B"]


def test_a_column_that_may_be_the_patient_needs_an_answer(read):
    content = "text,label,MemberNo,row_id/a,1,5,1/b,0,5,2/c,0,6,3"
    with pytest.raises(SigtermsError, match=r"--group 'MemberNo'.*--no-group"):
        read(content)
    assert read(content, no_group=True).groups is None
    assert read(content, group="memberno").groups.tolist() == [0, 0, 1]
    assert read("text,label,row_id,valid/a,1,1,y/b,0,2,y/c,0,3,n").groups is None


MANY = "text,label,n/" + "/".join(f"a,{n % 2},w{n}" for n in range(1001))


@pytest.mark.parametrize(
    ("contents", "choice", "message"),
    [
        (["note,label/a,1"], {}, "no column 'text'. Columns found: note, label. .* --text"),
        (["SECRET is a long note with no header,1/a,0"], {}, r"looks like a record"),
        (["text,label"], {}, "a header but no notes"),
        (["text,label/a,1/b,yes"], {}, "only one class"),
        (["text,label/a,?"], {"drop_unlabelled": True}, "no labels"),
        (["text,label/a,1", "text,label/a,0//b,NA"], {}, r"b\.csv, row 4 has no label"),
        (["id,text,label/1,a,1/2,b,0", "id,text,label/2,c,0"], {},
         r"b\.csv, row 2 repeats the id '2' of .*a\.csv, row 3"),
        (["id,text,label/1,a,1/ ,b,0"], {}, "row 3 has no id"),
        (["text,label,mrn/a,1,5", "text,label/b,0"], {}, r"b\.csv has none"),
        (["text,label,s/a,1,test/b,0,dev"], {"split": "s"}, "row 3: 's' is neither"),
        (["text,label,d/a,1,2024-01-01/b,0,"], {"date": "d"}, "row 3 has no date"),
        (["text,label/a,1/b,0"], {"label": "text"}, "cannot be both"),
        (["text,label/a,1/b,0"], {"keep": ("text",)}, "never stored"),
        ([MANY], {"label": "n"}, "over 1,000 different values"),
        ([MANY], {"keep": ("n",)}, "too many for subgroups"),
    ],
)  # fmt: skip
def test_refusals(read, contents, choice, message):
    with pytest.raises(SigtermsError, match=message):
        read(*contents, **choice)


def test_new_notes_need_only_a_text(tmp_path):
    def new(content):
        (tmp_path / "new.csv").write_text(content)
        batches = NewNotes(tmp_path / "new.csv", ColumnChoice())
        return [(batch.ids.to_pylist(), batch.texts.to_pylist()) for batch in batches]

    assert new("text\na\nNA\n") == [(["1", "2"], ["a", "NA"])]
    assert new('text\na\n""\nb\n') == [(["1", "2", "3"], ["a", "", "b"])]
    assert new("note_id,text,label\nx,a,\nx,,\n") == [(["x", "x"], ["a", ""])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label,group,PAT_MRN_ID/a,1,x,7/b,0,y,7/c,0,y,8", "--group 'PAT_MRN_ID'"),
        ("text,label,mrn/a,1,1.23E+11/b,0,7", "row 2: 'mrn' is written like"),
    ],
)
def test_damage_that_would_merge_or_part_patients_is_refused(read, content, message):
    with pytest.raises(SigtermsError, match=message):
        read(content)


def test_a_group_that_holds_whole_patients_is_enough(read):
    assert read("text,label,group,pat_key/a,1,x,7/b,0,x,7/c,0,y,8").groups.tolist() == [0, 0, 1]


def test_unknown_patients_are_counted_and_kept_apart(read):
    facts = read("text,label,mrn/a,1,UNKNOWN/b,0,unknown/c,0,/d,0,7")
    assert facts.groups.tolist() == [0, 1, 2, 3]
    assert facts.notices[0].startswith("Notes with no mrn: 3.")


@pytest.mark.parametrize(
    ("column", "choice", "expected"),
    [
        ("MRN", {}, True),
        ("MRN", {"no_group": True}, True),
        ("who", {"group": "who"}, True),
        ("group", {}, False),
    ],
)
def test_patients_are_known_to_be_there_even_if_not_used(tmp_path, column, choice, expected):
    (tmp_path / "a.csv").write_text(f"text,label,{column}\na,1,7\n")
    assert NoteReader([tmp_path / "a.csv"], ColumnChoice(**choice)).has_patients == expected


@pytest.mark.parametrize(
    "content",
    [
        "text,label/a,1/\ufefftext,label/b,0",
        "text,label/----,-----/a,1/b,0//(2 rows affected)//Completion time: 2024-01-01T10:00/",
        "text,label/a,1/b,0" + "/" * 200 + "\x1a",
    ],
)
def test_what_exports_add_is_no_note(read, content):
    assert read(content).labels.codes.tolist() == [1, 0]
    assert read.texts == ["a", "b"]


@pytest.mark.parametrize(
    ("labels", "classes", "positive"),
    [
        ("Y Y N", "N Y", "Y"),
        ("t t f", "f t", "t"),
        ("Yes Y no N", "0 1", "1"),
        ("M M F", "F M", "F"),
    ],
)
def test_initials_say_yes_and_no(read, labels, classes, positive):
    facts = read("text,label/" + "/".join(f"a,{label}" for label in labels.split()))
    assert (facts.labels.classes, facts.labels.positive) == (classes.split(), positive)


@pytest.mark.parametrize(
    "content",
    [
        "4471923,Smith John,Homeless,1/5,Jones,Well,0",
        '# Export/{"name": "Smith", "label": 1}/{"a": 1, "b": 2}',
    ],
)
def test_a_record_in_the_place_of_the_header_is_not_shown(read, content):
    with pytest.raises(SigtermsError, match="looks like") as refusal:
        read(content)
    assert "Smith" not in str(refusal.value)


def test_new_notes_with_their_labels_patients_and_other_columns(tmp_path):
    path = tmp_path / "new.csv"
    path.write_text("id,text,Died,label,mrn,Age\n1,a,yes,0,7,50\n,,,,,3\n3,c,,1,8,\n")

    def read(column, **extra):
        labels = LabelRule(["0", "1"], column), "1"
        (batch,) = NewNotes(path, ColumnChoice(), labels=labels, groups=True, extra=extra)
        return batch

    batch = read("died", age="--by")
    assert (batch.truth.tolist(), batch.groups.to_pylist()) == ([1, -1], ["7", "8"])
    assert batch.extra["age"].to_pylist() == ["50", ""]
    assert batch.where(1).endswith("row 4")
    assert read("readmit").truth.tolist() == [0, 1]
    assert read("sepsis").truth is None
    with pytest.raises(SigtermsError, match=r"no column 'sex'.*--by"):
        read("died", sex="--by")


def test_python_may_give_a_position_as_a_number(read):
    assert read("yes,a b/no,c d", text="2", label=1).labels.codes.tolist() == [1, 0]
