import pickle
from io import BytesIO

from convscope.internals.cloudpickle import CopyingPickler


def test_loading_a_class_makes_a_copy_and_leaves_the_original():
    class Local:
        def answer(self):
            return 42

    method = Local.answer
    file = BytesIO()
    CopyingPickler(file).dump(Local)
    loaded = pickle.loads(file.getvalue())
    assert loaded is not Local and Local.answer is method
    assert loaded().answer() == 42
