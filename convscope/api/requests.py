"""Everything that can be asked of a `Session`. Each is defined beside the job that does it."""

from convscope.jobs.kinds.compress.planning import CompressRequest
from convscope.jobs.kinds.policy.planning import CHILD, PolicyRequest
from convscope.jobs.kinds.search.planning import SearchRequest, searchable
from convscope.jobs.kinds.train.planning import ExtendRequest, TrainRequest
from convscope.jobs.planning import Planned, Request
from convscope.studies.arms import StudyRequest
from convscope.studies.controls import ControlRequest
from convscope.studies.searches import TrialRequest

__all__ = [
    "CHILD",
    "CompressRequest",
    "ControlRequest",
    "ExtendRequest",
    "Planned",
    "PolicyRequest",
    "Request",
    "SearchRequest",
    "StudyRequest",
    "TrainRequest",
    "TrialRequest",
    "searchable",
]
