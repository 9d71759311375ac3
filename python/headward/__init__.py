"""A fast HPSG parser.

>>> import headward
>>> analysis = headward.Parser().parse("What do you want to drink?")
>>> analysis.status
'ok'
"""

from headward._native import (
    Analysis,
    Constituent,
    Decision,
    DecisionList,
    FeatureStructure,
    Generation,
    HeadwardError,
    InternalError,
    LimitError,
    Parser,
    Reading,
    Realization,
    TextSentence,
    __version__,
    convert_mrs,
    evaluate,
    read_sentences,
    train,
)
from headward._options import ParseOptions

__all__ = [
    "Analysis",
    "Constituent",
    "Decision",
    "DecisionList",
    "FeatureStructure",
    "Generation",
    "HeadwardError",
    "InternalError",
    "LimitError",
    "ParseOptions",
    "Parser",
    "Reading",
    "Realization",
    "TextSentence",
    "__version__",
    "convert_mrs",
    "evaluate",
    "read_sentences",
    "train",
]
