"""Moodle's grading worksheet, in English, German, French or Spanish: titles, statuses and times."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.policy import in_zone
from mlgrade.classroom.tables import Row, Table, squash, words

LANGUAGES = "English, German, French or Spanish"
_TITLES = {
    "Identifier": ("ID", "Identifiant", "Identificador"),
    "Full name": ("Vollständiger Name", "Nom complet", "Nombre completo"),
    "ID number": ("ID-Nummer", "Matrikelnummer", "Numéro d'identification", "Número de ID"),
    "Email address": ("E-Mail-Adresse", "Adresse de courriel", "Dirección de correo"),
    "Status": ("Statut", "Estado"),
    "Group": ("Gruppe", "Groupe", "Grupo"),
    "Grade": ("Bewertung", "Note", "Calificación"),
    "Maximum Grade": ("Bestwertung", "Note maximale", "Calificación máxima"),
    "Scale": ("Skala", "Barème", "Escala"),
    "Grade can be changed": (
        "Bewertung kann geändert werden",
        "La note peut être modifiée",
        "La calificación puede ser cambiada",
    ),
    "Last modified (submission)": (
        "Zuletzt geändert (Abgabe)",
        "Dernière modification (travail remis)",
        "Última modificación (entrega)",
    ),
    "Last modified (grade)": (
        "Zuletzt geändert (Bewertung)",
        "Dernière modification (note)",
        "Última modificación (calificación)",
    ),
    "Feedback comments": (
        "Feedback als Kommentar",
        "Feedback par commentaires",
        "Comentarios de retroalimentación",
    ),
}
FOREIGN_TITLES = (*_TITLES["Identifier"], *_TITLES["Full name"], *_TITLES["Email address"])
# These are matched against text that has lost its case and its accents.
_SUBMITTED = r"submitted|zur bewertung|abgegeben|remis|enviado"
# After a colon comes an extension's date, or how long ago a draft was due. French says the
# latter without one: 'Le devoir est en retard de 4 jours'.
_NOT_LATE = r":|devoir est en retard|early|früh|avance|antes"
_UNITS = {
    r"years?|jahre?|ans?|annees?|anos?": timedelta(days=365),
    r"days?|tage?|jours?|dias?": timedelta(days=1),
    r"hours?|stunden?|heures?|horas?": timedelta(hours=1),
    r"min\w*": timedelta(minutes=1),
    r"se[ckg]\w*|s": timedelta(seconds=1),
}
_MONTHS = (
    *("jan|ene", "feb|fev", "mar", "apr|avr|abr", "may|mai", "jun|juin", "jul|juil"),
    *("aug|aou|ago", "sep", "oct|okt", "nov", "dec|dez|dic"),
)


class Status(Struct, frozen=True, kw_only=True):
    """What the worksheet says of one submission."""

    text: str
    is_submitted: bool  # and not a draft, which the download holds as well
    late_by: timedelta  # after the due date, or after the extension if there is one
    unshown: timedelta  # how much more it may be, as Moodle shows only the two largest units
    is_extended: bool
    extension: datetime | None


def in_english(table: Table) -> Table:
    """The table, under English titles if it is a worksheet in another language."""
    if not table.columns(*_TITLES["Last modified (grade)"], *_TITLES["Maximum Grade"]):
        return table
    english = {squash(other): title for title, others in _TITLES.items() for other in others}
    return replace(table, header=tuple(english.get(squash(t), t) for t in table.header))


def submission_time(table: Table, row: Row, zone: tzinfo | None) -> datetime | None:
    """The worksheet names no zone: its times are in that of whoever downloaded it."""
    return in_zone(_time(row.get(table.column("Last modified (submission)"))), zone)


def status(table: Table, row: Row, zone: tzinfo | None) -> Status | None:
    """From the likes of 'Submitted for grading - 2 days 3 hours late - Graded'."""
    if not (text := row.get(table.column("Status"))):
        return None
    state, *parts = re.split(r"\s[-–]\s", text)
    spans = [_span(part) for part in parts if not re.search(_NOT_LATE, part)]
    late_by, unshown = max(spans, default=(timedelta(), timedelta()))
    until = [part.partition(":")[2] for part in parts if re.search(r":.*\d{4}", part)]
    return Status(
        text=text,
        is_submitted=bool(re.match(_SUBMITTED, " ".join(words(state)))),
        late_by=late_by,
        unshown=unshown,
        is_extended=bool(until),
        extension=in_zone(_time(until[0]), zone) if until else None,
    )


def _span(text: str) -> tuple[timedelta, timedelta]:
    """The span, and the size of the second unit, below which Moodle has cut it off."""
    plain, sizes = " ".join(words(text)), [*_UNITS.values(), timedelta()]
    found = [
        (int(match[1]) * size, sizes[position + 1])
        for position, (unit, size) in enumerate(_UNITS.items())
        if (match := re.search(rf"\b(\d{{1,3}}) ?({unit})\b", plain))
    ]
    return sum((span for span, _ in found), timedelta()), found[0][1] if found else timedelta()


def _time(text: str) -> datetime | None:
    """From 'Tuesday, 4 March 2031, 9:05 PM', or with the month first, or a 24-hour clock."""
    pattern = r"(.*) (\d{4}) (?:\D+ )?(\d\d?) (\d\d)(?: ([ap]) ?m)?"
    if not (match := re.fullmatch(pattern, " ".join(words(text)))):
        return None
    date, year, hour, minute, half = match.groups()
    # The weekday comes first, and 'mardi' is no month.
    months = [n for w in date.split() for n, name in enumerate(_MONTHS, 1) if re.match(name, w)]
    day = re.search(r"\d+", date)
    hours = int(hour) % 12 + (12 if half == "p" else 0) if half else int(hour)
    with suppress(ValueError):
        if months and day:
            return datetime(int(year), months[-1], int(day[0]), hours, int(minute))
    return None
