"""Simulated registers, as files and workbooks."""

import xlsxwriter

REGISTERS = {
    "Hospital": [["Patient ID", "Ward", "Smoker"], *([f"P{n:03}", "AB"[n % 2], "yes"] for n in [*range(1, 41), 7, 7])],
    "Lab": [["Lab results, 2026"], [], ["Test", "patient id"], *(["PCR", f"p{n:03}"] for n in range(31, 61))],
    "GP": [[f"P{n:03}"] for n in range(1, 80, 3)],
}


HISTORIES = {"100": 20, "101": 10, "110": 6, "111": 4, "010": 14, "011": 6, "001": 7}


def write_files(directory, registers=REGISTERS):
    for name, rows in registers.items():
        (directory / f"{name}.csv").write_text("\n".join(";".join(row) for row in rows), encoding="utf-8")
    return [directory / f"{name}.csv" for name in registers]


def write_book(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return path
