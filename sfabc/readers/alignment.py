"""FASTA, NEXUS and PHYLIP files, through Biopython."""

import io
import re

from sfabc.errors import InputError
from sfabc.readers.text import located, open_text, shown

Sequences = list[tuple[str, str]]  # (name, letters)

_LETTERS = re.compile(r"[ACGTURYSWKMBDHVNX?~-]*", re.IGNORECASE)


def read_sequences(path: str, kind: str) -> Sequences:
    with located(path), open_text(path) as handle:
        records = {"fasta": _fasta, "nexus": _nexus, "phylip": _phylip}[kind](handle.read())
        if not records:
            raise InputError("the file holds no sequences")
        return [(name.strip(), "".join(letters.split())) for name, letters in records]


def _fasta(text: str) -> Sequences:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    lines = (line.strip() for line in text.split("\n"))
    return list(SimpleFastaParser(line for line in lines if line and line[0] not in ";#"))


def _nexus(text: str) -> Sequences:
    from Bio.Nexus.Nexus import Nexus

    # Biopython stumbles over blocks that we do not need, so it is shown the commands that describe the matrix alone.
    for _ in range(20):  # comments nest; a quoted name is no comment
        before = len(text)
        text = re.sub(r"((?<!\S)'[^'\n]*')|\[[^][]*\]", lambda found: found[1] or "", text)
        if len(text) == before:
            break
    commands = [command.strip() for command in text.split(";")]
    wanted = [command for command in commands if re.match(r"(dimensions|format|matrix)\s", command, re.IGNORECASE)]
    matrices = [i for i, command in enumerate(wanted) if command[0] in "mM"]
    if len(matrices) != 1:
        raise InputError(f"expected one MATRIX in the NEXUS file, found {len(matrices)}")
    settings = ";\n".join(wanted[: matrices[0]])
    if re.search(r"\btranspose\b(?!\s*=\s*no)", settings, re.IGNORECASE):
        raise InputError("a transposed NEXUS matrix cannot be read: save it with one sequence per row")
    if re.search(r"datatype\s*=(?!\s*(dna|rna|nucleotide))", settings, re.IGNORECASE):
        raise InputError("the NEXUS DATATYPE must be DNA, RNA or NUCLEOTIDE")
    match = re.search(r"(?i)matchchar\s*=\s*['\"]?(\S)", settings)
    settings = re.sub(r"(?i)(datatype|matchchar)\s*=\s*[^\s;]+", "", settings)

    # Names go in as numbers: Biopython would cut one at a hyphen, as in a date.
    names: dict[str, int] = {}

    def numbered(found: re.Match[str]) -> str:
        name = found[1]
        if _LETTERS.fullmatch(re.sub(r"[.(){},]", "", name)):  # part of a sequence, or a name that can stay
            return name
        name = name[1:-1].replace("''", "'") if name[0] in "'\"" else name
        return f"s{names.setdefault(name, len(names))} "

    matrix = re.sub(r"(?m)^[ \t]*('(?:[^'\n]|'')*'|\"[^\"\n]*\"|\S+)", numbered, wanted[matrices[0]][6:])
    matrix = re.sub(r"[{(][A-Za-z, ]*[})]", "N", matrix)
    spelled = {f"s{index}": name for name, index in names.items()}
    try:
        nexus = Nexus()
        nexus.valid_characters += "Uu" + (match[1] if match else "")
        nexus.read(io.StringIO(f"#NEXUS\nbegin data;\n{settings};\nmatrix\n{matrix}\n;\nend;"))
        rows = [str(nexus.matrix[label]) for label in nexus.taxlabels]
        if match:  # Biopython's own way takes time in the square of the length
            rows = ["".join(a if b == match[1] else b for a, b in zip(rows[0], row, strict=True)) for row in rows]
        marks = str.maketrans({nexus.missing: "?", nexus.gap: "-"})
        labels = [spelled.get(name, name) for name in nexus.unaltered_taxlabels]
        return [(label, row.translate(marks)) for label, row in zip(labels, rows, strict=True)]
    except Exception as error:  # Biopython raises many kinds on a malformed file
        cause = re.sub(r" in sequence \S+", "", str(error)) or "the matrix is shorter than NTAX and NCHAR say"
        cause = re.sub(r"\bs\d+\b", lambda found: shown(spelled.get(found[0], found[0])), cause)
        raise InputError(f"the NEXUS matrix cannot be read: {cause[:200]}") from None


def _phylip(text: str) -> Sequences:
    from Bio.AlignIO import PhylipIO

    class RelaxedSequential(PhylipIO.RelaxedPhylipIterator, PhylipIO.SequentialPhylipIterator):
        pass

    first, *lines = (line.expandtabs(10) for line in text.split("\n") if line.strip())
    count, length = map(int, first.split()[:2])
    if count > len(lines):
        raise InputError(f"the first line promises {count:,} sequences, but only {len(lines):,} lines follow")
    clean = "\n".join([f"{count} {length}", *lines, ""])
    # Nothing in a PHYLIP file names its dialect; the right one gives the promised number of nucleotides.
    for dialect in (
        PhylipIO.RelaxedPhylipIterator,
        RelaxedSequential,
        PhylipIO.PhylipIterator,
        PhylipIO.SequentialPhylipIterator,
    ):
        try:
            records = [(record.id, str(record.seq)) for record in next(dialect(io.StringIO(clean)))]
        except ValueError:
            continue
        if all(len(letters) == length and _LETTERS.fullmatch(letters) for _, letters in records):
            if sum(len("".join((name + letters).split())) for name, letters in records) < len(
                "".join("".join(lines).split())
            ):
                raise InputError(f"there is more in the file than the {count:,} sequences that the first line promises")
            return records
    raise InputError(f"expected {count:,} sequences of {length:,} nucleotides each, as the first line says")
