"""The kinds of repair, and all that a student is told of each. None of it gives the repair away."""

from typing import NamedTuple


class Kind(NamedTuple):
    """The words for one kind of repair."""

    advice: str  # what follows "Line 8: ". `{}` is a name from the student's own line
    cause: str  # the same without a line, for `hints = "cause"` and the class report


KINDS = {
    "repair_axis": Kind("check which axis this {} runs over.", "An operation uses the wrong axis."),
    "repair_shape": Kind(
        "check the shapes here, and how they line up.", "Two shapes do not line up as intended."
    ),
    "repair_transpose": Kind(
        "check which way round the rows and columns are.", "Rows and columns are mixed up."
    ),
    "repair_operator": Kind("check each operator here.", "An operator is the wrong one."),
    "repair_sign": Kind("check the signs here.", "A sign is wrong."),
    "repair_grouping": Kind(
        "check the order of operations, and the brackets.", "Operations happen in the wrong order."
    ),
    "repair_comparison": Kind(
        "check this comparison: its direction, and what happens at equality.",
        "A comparison is wrong.",
    ),
    "repair_condition": Kind("check this condition.", "A condition is wrong."),
    "repair_constant": Kind("check the constants here.", "A constant is wrong."),
    "repair_index": Kind(
        "check this index or range: where it starts, and where it stops.",
        "An index or a range is wrong.",
    ),
    "repair_name": Kind("check that each variable is the one you mean.", "A variable is mixed up."),
    "repair_function": Kind(
        "check that {} is the operation you need.", "A function is not the one that is needed."
    ),
    "repair_option": Kind(
        "check the options of this {}, and their defaults.", "A function needs other options."
    ),
    "repair_order": Kind("check the order of things here.", "Something is in the wrong order."),
    "repair_factor": Kind(
        "check the scale: is a factor or a divisor missing, or the wrong one?",
        "A factor or a divisor is missing or wrong.",
    ),
    "repair_term": Kind("check whether a term is missing here.", "A term is missing."),
    "repair_missing_step": Kind(
        "a value here needs one more step before it is used.", "A step is missing."
    ),
    "repair_missing_statement": Kind(
        "something else has to be updated or reset here too.", "A variable is not kept up to date."
    ),
    "repair_extra_step": Kind(
        "check that every step and term here belongs.", "A step or a term does not belong."
    ),
    "repair_update": Kind(
        "check how this updates the value: what is kept, and what is replaced.",
        "A value is updated in the wrong way.",
    ),
    "repair_start": Kind("check the value that this starts from.", "A starting value is wrong."),
    "repair_placement": Kind(
        "check when this runs: its indentation, and what comes before it.",
        "A statement runs at the wrong time.",
    ),
    "repair_copy": Kind(
        "check whether this shares or overwrites data that is still needed.",
        "Data is shared or overwritten where a copy is needed.",
    ),
    "repair_expression": Kind(
        "check this formula against the definition.", "A formula is not the one that is asked for."
    ),
    "writes_argument": Kind("this is where the argument is changed.", "An argument is changed."),
    "first_not_finite": Kind(
        "this is where a NaN or an infinity first appears.", "A NaN or an infinity appears."
    ),
    "values_diverge": Kind("{}", "A value on the way to the result is not the right one."),
}
