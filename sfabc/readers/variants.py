"""VCF files with allele depths, and iVar's table."""

import array
import re
from collections.abc import Iterable, Sequence

import numpy as np

from sfabc.counts import MAX_COUNT
from sfabc.errors import InputError
from sfabc.readers.delimited import check_columns, find_header
from sfabc.readers.kinds import table_kind
from sfabc.readers.options import MAX_POSITION
from sfabc.readers.pool import BASE_CODES, UNKNOWN, Pool, looks_variants_only, notice, site_name
from sfabc.readers.text import number, open_text, shown

Depths = tuple[list[int], list[int] | None]  # by allele: all reads, and those on the reverse strand if known


class _Alleles:
    """Collects the rows of a file for all its samples. Rows may share a site, each repeating the reference's count."""

    def __init__(self, samples: int) -> None:
        self.contigs: dict[str, int] = {}
        self.samples = samples
        self.sites = array.array("q")  # key, reference base and line of each entry
        self.counts = array.array("i")  # by entry and sample: four counts, then four on the reverse strand
        self.stranded = True

    def add(
        self, contig: str, position: int, alleles: Sequence[str], samples: Sequence[Depths | None], line: int
    ) -> None:
        """Alleles as long as the reference's are split base by base; the others are indels or symbols."""
        reference = alleles[0]
        if not 1 <= position <= MAX_POSITION - len(reference):
            raise InputError(f"a position must be a whole number from 1 to {MAX_POSITION:,}, not {position}")
        key = self.contigs.setdefault(contig, len(self.contigs)) << 32 | position
        kept = [(i, text.encode()) for i, text in enumerate(alleles) if len(text) == len(reference) and text.isalpha()]
        indel = any((text.isalpha() and len(text) != len(reference)) or text[:1] in "+-" for text in alleles)
        if not reference.isalpha() or (indel and len(kept) == 1):
            return
        for offset in range(len(reference)):
            codes = [(i, BASE_CODES[text[offset]]) for i, text in kept]
            self.sites.extend((key + offset, codes[0][1], line))
            for sample in samples:
                row = [0] * 8
                if sample:
                    total, reverse = sample
                    self.stranded &= reverse is not None
                    for i, code in codes:
                        if code != UNKNOWN:
                            row[code] += total[i]
                            row[4 + code] += reverse[i] if reverse else 0
                    if max(row) > MAX_COUNT:
                        raise InputError(f"a count is over the limit of {MAX_COUNT:,}")
                self.counts.extend(row)

    def pools(self, path: str, names: Sequence[str | None], repeats_allowed: bool) -> list[Pool]:
        contigs = list(self.contigs)
        sites = np.frombuffer(self.sites, np.int64).reshape(-1, 3)
        order = np.argsort(sites[:, 0], kind="stable")
        keys, reference, lines = sites[order].T
        counts = np.frombuffer(self.counts, np.int32).reshape(-1, self.samples, 8)[order]
        again = np.flatnonzero(np.diff(keys) == 0) + 1
        # Split rows name different alleles. The same allele twice is an error, but for iVar's row per coding feature.
        other = np.arange(4) != reference[again, None, None]
        here, before = counts[again, :, :4], counts[again - 1, :, :4]
        clash = (here > 0) & (before > 0) & other & ((here != before) | (not repeats_allowed))
        bad = clash.any(axis=(1, 2)) | (reference[again] != reference[again - 1])
        if bad.any():
            row = again[np.argmax(bad)]
            site = site_name(contigs, int(keys[row]))
            raise InputError(f"site {site} is repeated: it is on line {lines[row - 1]} too", line=int(lines[row]))
        first = np.flatnonzero(np.diff(keys, prepend=-1))
        if again.size:
            counts = np.maximum.reduceat(counts, first)
        pools = []
        for sample, name in enumerate(names):
            total, reverse = counts[:, sample, :4], counts[:, sample, 4:]
            pool = Pool(path, contigs, keys[first], np.pad(total, ((0, 0), (0, 1))), sample=name)
            pool.reference = reference[first].astype(np.uint8)
            if self.stranded:
                rows = np.flatnonzero(np.count_nonzero(total, axis=1) > 1)
                strands = np.stack([np.maximum(total[rows] - reverse[rows], 0), reverse[rows]], axis=1)
                pool.evidence = rows, strands[:, :, None, :]
            pools.append(pool)
        return pools


def read_ivar(path: str) -> list[Pool]:
    alleles = _Alleles(1)
    with open_text(path) as handle:
        header = find_header(handle, lambda names: table_kind(names) == "ivar")
        assert header, "kind_of found it"
        check_columns(header, ["region", "pos", "ref", "alt", "ref_dp", "alt_dp"])
        stranded = {"ref_rv", "alt_rv"} <= set(header.names)
        for line, row in header.records(handle):
            try:
                if not (row["region"] and row["ref"] and row["alt"]):
                    raise InputError("REGION, REF or ALT is empty")
                total = _counts([row["ref_dp"], row["alt_dp"]])
                reverse = _counts([row["ref_rv"], row["alt_rv"]]) if stranded else None
                position = int(number(row["pos"], "POS", whole=True))
                alleles.add(row["region"], position, _bases([row["ref"], row["alt"]]), [(total, reverse)], line)
            except InputError as error:
                raise InputError(error.cause, line=line) from None
    (pool,) = alleles.pools(path, [None], repeats_allowed=True)
    pool.variants_only = pool.called = True
    return [pool]


def read_vcf(path: str) -> list[Pool]:
    with open_text(path) as handle:
        lines = enumerate(handle, 1)
        meta, columns = [], []
        for _, text in lines:
            if text.upper().startswith("#CHROM"):
                columns = _fields(text)
                break
            meta.append(text)
        if len(columns) < 8:
            raise InputError("the VCF has no #CHROM line with eight columns or more")
        header = "".join(meta)
        names: list[str | None] = [*columns[9:]] or [None]
        alleles, invariant = _Alleles(len(names)), 0
        by_bcftools = bool(re.search(r"(?m)^##(bcf|sam)tools(Command|Version|_call)", header))
        lofreq = "lofreq" in header.lower() or not by_bcftools
        for line, text in lines:
            if not text.strip() or text[0] == "#":
                continue
            try:
                fields = _fields(text)
                if len(fields) != len(columns):
                    raise InputError(f"expected {len(columns)} columns, as in the #CHROM line, but found {len(fields)}")
                if "INDEL" in fields[7] and "INDEL" in fields[7].split(";"):
                    continue
                bases = _bases([fields[3]] + ([] if fields[4] == "." else fields[4].split(",")))
                invariant += not any(base.isalpha() for base in bases[1:]) and "END=" not in fields[7]
                if depths := _row_depths(fields, bases, lofreq):
                    alleles.add(fields[0], int(number(fields[1], "POS", whole=True)), bases, depths, line)
            except InputError as error:
                raise InputError(error.cause, line=line) from None

    pools = alleles.pools(path, names, repeats_allowed=False)
    call = "\n##bcftools_callCommand=" in header
    piled = bool(re.search(r"(?m)^##bcftoolsCommand=mpileup", header)) and not call
    # Raw mpileup output has a row for every covered site; so has a file of mostly invariant rows.
    complete = piled or 2 * invariant > len(pools[0].keys)
    complete = complete and not looks_variants_only(pools[0].keys, [pool.counts for pool in pools])
    lengths = re.findall(r"(?m)^##contig=<ID=([^,>]+),(?:.*,)?length=(\d{1,10})[,>]", header)
    for pool in pools:
        pool.lengths = {name: int(length) for name, length in lengths}
        pool.variants_only, pool.called = not complete, call or not (piled or complete)
        pool.notices = _bcftools_notices(pool, header)
    return pools


def _bcftools_notices(pool: Pool, header: str) -> list[dict[str, str]]:
    advice = "give the BAM file, or the output of `bcftools mpileup -a AD -d 1000000`"
    notices = []
    if re.search(r"(?m)^##bcftools_callCommand=(?!.*\s(-[a-zA-Z]*A|--keep-alts))", header):
        cause = "`bcftools call` without -A deletes minor alleles and their counts, so diversity is too low"
        notices.append(notice("alleles-removed", f"{pool.path}: {cause}: {advice}"))
    capped = re.search(r"(?m)^##bcftoolsCommand=mpileup(?!.*\s(-[a-zA-Z]*d|--max-depth)[ =]?[1-9])", header)
    if capped and pool.counts.sum(axis=1).max(initial=0) >= 200:
        cause = "`bcftools mpileup` keeps about 250 reads per site unless told otherwise"
        notices.append(notice("depth-capped", f"{pool.path}: {cause}: {advice}"))
    return notices


def _fields(text: str) -> list[str]:
    return [field.strip(' "') for field in text.strip().split("\t")] if "\t" in text else text.split()


def _bases(alleles: list[str]) -> list[str]:
    if not all(allele and allele.isascii() for allele in alleles) or not alleles[0].isalpha():
        raise InputError(f"REF and ALT must be bases, not {shown(' and '.join(alleles))}")
    return alleles


def _row_depths(fields: list[str], alleles: list[str], lofreq: bool) -> list[Depths | None]:
    """The reads of each allele in each sample; no samples for a row that says nothing of bases."""
    keys = fields[8].split(":") if len(fields) > 9 else []
    if "AD" in keys or "AO" in keys or {"ADF", "ADR"} <= set(keys):
        return [_depths(dict(zip(keys, cell.split(":"), strict=False)), len(alleles)) for cell in fields[9:]]
    if (
        not any(allele.isalpha() and len(allele) == len(alleles[0]) for allele in alleles[1:])
        and "AD=" not in fields[7]
    ):
        return []  # an indel, a structural variant or a gVCF block
    info = dict(entry.partition("=")[::2] for entry in fields[7].split(";"))
    if len(fields) <= 10:
        if "AD" in info or "AO" in info:
            return [_depths(info, len(alleles))]
        if lofreq and len(alleles) == 2 and "DP4" in info:
            four = _counts(info["DP4"].split(","))
            if len(four) != 4:
                raise InputError(f"DP4 must be four counts, not {shown(info['DP4'])}")
            return [([four[0] + four[1], four[2] + four[3]], four[1::2])]
        if lofreq and len(alleles) == 2 and len(fields) == 8 and {"AF", "DP"} <= info.keys() and "AC" not in info:
            (depth,), frequency = _counts([info["DP"]]), number(info["AF"], "AF")
            if not 0 <= frequency <= 1:
                raise InputError(f"AF must be from 0 to 1, not {frequency:g}")
            return [([depth - round(frequency * depth), round(frequency * depth)], None)]
    raise InputError("the row has no allele depths (AD) for each sample: make the VCF with `bcftools mpileup -a AD`")


def _depths(tags: dict[str, str], alleles: int) -> Depths | None:
    def joined(*names: str) -> list[int] | None:
        if not all(tags.get(name, ".") != "." for name in names):
            return None
        counts = _counts(",".join(tags[name] for name in names).split(","))
        if len(counts) != alleles:
            raise InputError(f"{' and '.join(names)} must give {alleles} counts, one per allele, not {len(counts)}")
        return counts

    if "RD" in tags and alleles == 1:
        total, reverse = joined("RD"), joined("RDR")
    elif "RD" in tags and tags.get("AD", "").count(",") < alleles - 1:  # VarScan and PoolSNP
        total, reverse = joined("RD", "AD"), joined("RDR", "ADR")
    elif "AD" in tags or "ADF" in tags:
        total, reverse = joined("AD"), joined("ADR")
        if total is None and reverse and (forward := joined("ADF")):
            total = [one + other for one, other in zip(forward, reverse, strict=True)]
    else:  # FreeBayes
        total, reverse = joined("RO", "AO"), joined("SRR", "SAR")
    return (total, reverse) if total else None


def _counts(texts: Iterable[str]) -> list[int]:
    counts = [
        int(text)
        if text.isdecimal() and len(text) < 10
        else 0
        if text == "."
        else int(number(text, "a count", whole=True))
        for text in texts
    ]
    if min(counts) < 0:
        raise InputError("a count is negative")
    if max(counts) > MAX_COUNT:
        raise InputError(f"a count is over the limit of {MAX_COUNT:,}")
    return counts
