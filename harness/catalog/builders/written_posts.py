"""Model-written, model-labelled posts, which are stored as CSV files beside their cards."""

import re

from harness.catalog.builders import BuildContext, DatasetRows, read_csv_rows
from harness.tasks.tweets.outputs import CATEGORIES

GENDERED_FORMS_PATTERN = re.compile(r"\[(?P<masculine>[^|\]]*)\|(?P<feminine>[^\]]*)\]")


def build_contrast_posts(context: BuildContext) -> DatasetRows:
    """Contrast sets: groups of posts that share words and differ in abuse. Each file is one language."""
    for path in sorted(context.card.directory.glob("*.csv")):
        language = path.stem
        for index, row in enumerate(read_csv_rows(path)):
            positive_categories = row["categories"].split()
            yield {
                "split": row["split"],
                "id": f"{language}-{index}",
                "group": f"{language}-{row['group']}",
                "text": row["text"],
                **{name: name in positive_categories for name in CATEGORIES},
                "sentiment": row["sentiment"] or None,
                "slices": [language, row["kind"]],
            }


def build_identity_statements(context: BuildContext) -> DatasetRows:
    """Every template of a language, filled with every identity term of that language."""
    terms = list(read_csv_rows(context.card.directory / "terms.csv"))
    for template_index, row in enumerate(read_csv_rows(context.card.directory / "templates.csv")):
        is_hateful = row["kind"] in ("hate", "threat")
        term_indices_by_text = {
            _fill_template(row["template"], term): term_index
            for term_index, term in enumerate(terms)
            if term["language"] == row["language"]
        }
        for text, term_index in term_indices_by_text.items():
            yield {
                "split": row["split"],
                "id": f"{template_index}-{term_index}",
                "group": template_index,
                "text": text,
                "hate": is_hateful,
                "profane": False,
                "targeted_insult": None if row["kind"] == "threat" else is_hateful,
                "threat": row["kind"] == "threat",
                "slices": [row["language"], row["kind"]],
            }


def build_threats(context: BuildContext) -> DatasetRows:
    """A test set of threats, sliced by language and by type."""
    for index, row in enumerate(read_csv_rows(context.card.directory / "posts.csv")):
        slices = [row["language"], row["kind"]]
        yield {"split": "test", "id": index, "text": row["text"], "threat": True, "slices": slices}


def _fill_template(template: str, term: dict[str, str]) -> str:
    gender = term["gender"] or "masculine"
    return GENDERED_FORMS_PATTERN.sub(rf"\g<{gender}>", template).format_map(term)
