"""Site tables, sync, VCF and iVar files, and the choice of sites."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sfabc
from tests.readers.helpers import IVAR, VCF, assert_same, codes, refusal, rows, tabs, write

TABLE = "contig,pos,A,C,G,T\ng,1,1200,0,300,0\ng,2,0,1500,0,0\n"
EXPECTED = {("g", 1): [1200, 0, 300, 0, 0], ("g", 2): [0, 1500, 0, 0, 0]}
SAMPLE = VCF.format("{}", "\tFORMAT\ts")
PILED = SAMPLE.format("##bcftoolsCommand=mpileup -d 9999 -a AD\n")
VARIANTS = IVAR + tabs("g 2 C T 90 45 10 5 .1 104 TRUE")


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        gzip.compress(TABLE.encode()),
        "\ufeff" + TABLE.replace(",", ";").replace("\n", "\r\n"),
        "My counts\n\n" + TABLE.replace(",", "\t").replace("\n", "\n\t\t\t\t\t\n") + "# the end\n",
        TABLE.replace(",", "  ").replace("\n", "\r"),
        '"Chrom","Position","a","c","t","g","Note"\n"g",2,0,"1,500",0,0,"x, y"\n"g",1,1.2e3,0,0,300.0,\n',
        "contig;pos;A;C;G;T;depth\ng;1;0,8;0;20%;0;1500\ng;2;0;1;0;0;1500\ng;3;NA;NA;NA;NA;0\n",
        tabs("g 1 A 1200:0:0:300:7:0", "g 2 c 0:0:1500:0:0:0", "g 3 N -"),
        PILED
        + tabs("g 1 . A G,<*> 0 . DP=9 AD 1200,300,0", "g 1 . AC A 0 . INDEL AD 9,9", "g 2 . C <*> 0 . . AD 1500,0"),
    ],
)
def test_spellings(tmp_path, content):
    assert rows(sfabc.read(write(tmp_path, "data", content))) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TABLE + "g,3,-1,0,0,0\n", "line 4: a count is negative"),
        (TABLE + "\ng,1,5,0,0,0\n", "line 5: site g:1 is repeated: it is on line 2 too"),
        (TABLE + "g,0,5,0,0,0\n", "line 4: position 0"),
        (TABLE + "g,3,1.5,0,0,0\n", "line 4: counts must be whole"),
        (TABLE + "g,3,x,0,0,0\n", "line 4: the A column must be a number, not 'x'"),
        (TABLE + "g,3,1,200,0,0,0\n", "line 4: expected 6 columns"),
        (TABLE + "g,3,15.000,0,0,0\n", "line 4: the number 15.000 is ambiguous"),
        ("pos;A;C;G;T;depth\n1;0,5;0,5;0;0;1.000\n", "line 2: the number 1.000 is ambiguous"),
        ("pos,A,C,G,T\n1,1,0,0,0\n#REF!,1,0,0,0\n", "line 3: the pos column must be a number"),
        (TABLE + "g,3,1\n", "line 4: some of A, C, G and T are empty"),
        ("pos,A,C,G,T\n1,.5,.5,0,0\n", "line 2: frequencies need a depth"),
        ("pos,A,C,G,T\n10,5,5,0,0\n900,0,5,5,0\n", "variant sites only"),
        (VARIANTS, "variant sites only"),
        (VARIANTS + tabs("g 2 C T 90 45 11 5 .1 104 TRUE"), "line 3: site g:2 is repeated"),
        (PILED + tabs("g 1 . A G 0 . . AD 1,2") * 2, "line 5: site g:1 is repeated"),
        (PILED + tabs("g 1 . A G 0 . . AD 1,2,3"), "line 4: AD must give 2 counts"),
        (PILED + tabs("g 1 . A G 0 . DP4=1,1,1,1 GT 1"), "line 4: the row has no allele depths"),
        (tabs("g 1 A 1:0:0:0:0:0", "g 2 A 1:0:0:0:0"), "line 2: a pool must be six counts"),
        (tabs("g 1 A 1:0:0:0:0:0 1:0:0:0:0:0"), "holds 2 samples"),
    ],
)
def test_refusals(tmp_path, content, cause):
    assert cause in refusal(write(tmp_path, "data", content))


def test_line_numbers_deep_in_a_table(tmp_path):
    body = "".join(f"g,{i},9,0,0,0\n" for i in range(3, 60_000))
    assert "line 60002: a count is negative" in refusal(write(tmp_path, "data", f"{TABLE}\n{body}g,60000,-9,0,0,0\n"))


CELLS = st.sampled_from(["0", "7", "1200", "0.25", "1.000", "15.000", "3.0", "1e2", "1e", '"4"', " 5", "", "-1", "#x"])


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(["g", '"g"', " h", "#c"]), CELLS, CELLS), max_size=3), st.sampled_from(",\t ")
)
def test_the_fast_and_the_careful_parser_agree(tmp_path_factory, cells, delimiter):
    lines = ["contig|pos|A|C|G|T"] + [f"{name}|{i}|{a}|{c}|0|0" for i, (name, a, c) in enumerate(cells, 1)]
    folder, outcomes = tmp_path_factory.mktemp("rows"), []
    for ending in ("\n", "\n# a comment calls for the careful parser\n"):
        try:
            outcomes.append(
                rows(sfabc.read(write(folder, "data", "\n".join(lines).replace("|", delimiter) + ending), depth=8))
            )
        except sfabc.InputError as error:
            outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]


def test_sites_are_the_union_over_times(tmp_path):
    path = write(tmp_path, "data", "time,pos,A,C,G,T,del\n5,0,1,0,0,0,2\n0,1,0,3,0,0,0\n")
    data = sfabc.read(path, zero_based=True, genomes=[10, None], min_frequency=0.01)
    assert data.counts.tolist() == [[[0, 0, 0, 0], [0, 3, 0, 0]], [[1, 0, 0, 0], [0, 0, 0, 0]]]
    assert data.deletions.tolist() == [[0, 0], [2, 0]]
    assert (data.genomes, data.min_frequency.tolist()) == ((10, None), [0.01, 0.01])
    assert "one for each" in refusal(path, zero_based=True, genomes=[1, 2, 3])


@pytest.mark.parametrize(
    "content",
    [
        IVAR
        + tabs(*["g 2 C T 80 40 15 7 .15 104 TRUE"] * 2, "g 2 C A 80 40 5 2 .05 104 FALSE", "g 2 C +G 99 0 9 0 .1 9 x"),
        SAMPLE.format("") + tabs("g 2 . C T,A,* . . . GT:AD 0/1:80,15,5,9"),
        SAMPLE.format("") + tabs("g 2 . C T . . . AD 80,15", "g 2 . C A . . . AD 80,5", "g 2 . C CG . . . AD 99,9"),
        SAMPLE.format("") + tabs("g 1 . AC AT,AA . . . AD 80,15,5"),
        SAMPLE.format("") + tabs("g 2 . C T,A . . . RD:AD 80:15,5"),
        SAMPLE.format("") + tabs("g 2 . C T,A . . . ADF:ADR 40,8,3:40,7,2"),
        VCF.format("", "") + tabs("g 2 . C T,A . . AD=80,15,5"),
        VCF.format("", "") + tabs("g 2 . C T . . DP=120;AF=.1;DP4=40,40,8,7", "g 2 . C A . . DP=120;DP4=40,40,3,2"),
    ],
)
def test_variant_files(tmp_path, content):
    data = sfabc.read(write(tmp_path, "data", content), reference=write(tmp_path, "ref.fa", ">g text\nACG\n"))
    assert data.counts.tolist() == [[[100, 0, 0, 0], [5, 80, 0, 15], [0, 0, 100, 0]]]
    assert data.min_frequency.tolist() == [0.03]
    assert sorted(codes(data)) == ["sites-assumed", "threshold-assumed"]


def test_absent_sites_follow_the_depth_file(tmp_path):
    write(tmp_path, "a.tsv", VARIANTS)
    write(tmp_path, "b.tsv", IVAR)
    write(tmp_path, "a.depth", tabs("g 1 7", "g 2 104", "g 3 0"))
    write(tmp_path, "b.depth", tabs("g 1 0", "g 2 50", "g 3 8"))
    sheet = write(
        tmp_path, "sheet", tabs("file time coverage min_frequency", "a.tsv 0 a.depth 5%", "b.tsv 1 b.depth .01")
    )
    data = sfabc.read(sheet, reference=write(tmp_path, "ref.fa", ">g\nACG\n"))
    assert rows(data, 0) == {("g", 1): [7, 0, 0, 0, 0], ("g", 2): [0, 90, 0, 10, 0]}
    assert rows(data, 1) == {("g", 2): [0, 50, 0, 0, 0], ("g", 3): [0, 0, 8, 0, 0]}
    assert data.min_frequency.tolist() == [0.05, 0.01] and not codes(data)
    assert len(data.provenance["files"]) == 6
    assert "different references" in refusal(sheet, reference=write(tmp_path, "ref.fa", ">g\nAAG\n"))


def test_declared_length(tmp_path):
    path = write(tmp_path, "data", VARIANTS)
    data = sfabc.read(path, length=500, depth=40)
    assert data.depth.tolist() == [[40, 100] + [40] * 498] and "bases-unknown" in codes(data)
    assert "past the declared length" in refusal(path, length=1)
    assert sfabc.read(path, all_sites=True).sites == 1


def test_what_a_caller_dropped_is_reported(tmp_path):
    assert sfabc.read(write(tmp_path, "a", IVAR + tabs("g 2 C T 990 0 10 0 .01 0 x")), length=2).min_frequency == 0.01
    for flags, warned in [("-mv", True), ("-mAv", False)]:
        content = SAMPLE.format(f"##bcftools_callCommand=call {flags}\n") + tabs("g 2 . C T . . . AD 80,15")
        assert ("alleles-removed" in codes(sfabc.read(write(tmp_path, "b", content), length=2))) == warned


def test_samples_of_one_file(tmp_path):
    vcf = PILED.replace("\ts\n", "\tlate\tearly\n") + tabs("g 1 . A G 0 . . AD 1,2 3,4", "g 2 . C . 0 . . AD 5 .")
    write(tmp_path, "a.sync", tabs("g 1 A 1:0:0:2:0:0 3:0:0:4:0:0", "g 2 C 0:0:5:0:0:0 .:.:.:.:.:."))
    data = sfabc.read(write(tmp_path, "a.vcf", vcf), dates=write(tmp_path, "dates", "early,0\nlate,9\n"))
    assert data.depth.tolist() == [[7, 0], [3, 5]]
    for lines in (["a.vcf 9 late", "a.vcf 0 early"], ["a.sync 9 1", "a.sync 0 2"]):
        assert_same(sfabc.read(write(tmp_path, "sheet", tabs("file time sample", *lines))), data)
    assert "line 2" in refusal(write(tmp_path, "sheet", tabs("file time sample", "a.vcf 0 middle")))


def test_choice_of_sites(tmp_path):
    table = write(tmp_path, "table", "contig,pos,A,C,G,T\n" + "".join(f"g,{i},9,0,0,0\n" for i in range(1, 11)))
    mask = write(tmp_path, "mask.bed", "track name=primers\ng\t0\t2\tleft\ng 8 9\n")
    for path in (table, write(tmp_path, "fasta", ">a_1\nACGTACGTAC\n")):
        for options, positions in [
            ({"region": "g:3-5"}, [3, 4, 5]),
            ({"region": ["1-2", "9-"]}, [1, 2, 9, 10]),
            ({"mask": mask}, [3, 4, 5, 6, 7, 8, 10]),
            ({"codon_positions": 3}, [3, 6, 9]),
            ({"region": "2-8", "codon_positions": "1,2", "mask": mask}, [3, 5, 6, 8]),
            ({"region": "10-5", "codon_positions": [3]}, [5, 8]),
        ]:
            assert sfabc.read(path, **options).positions.tolist() == positions
    assert "no covered site" in refusal(table, region="h:1-5")
    assert "the mask is for 'h'" in refusal(table, mask=write(tmp_path, "other.bed", "h\t0\t1\n"))
