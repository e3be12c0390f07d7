import streamlit as st

from components.common.frame import heading
from components.common.server import workspace
from components.exporting.panel import export_run, import_run
from components.review.panel import review_run
from components.train.live import live
from components.train.run_list import pick_run, run_list
from components.train.study_form import TAB, study_form

heading("Train", "Runs go on in the background, even if you close this tab.")
study_form()

watching, runs, review, export = st.tabs(
    ["Live", "Runs", "Review", "Export"], on_change="rerun", key=TAB
)
if watching.open:
    with watching:
        live()
elif runs.open:
    with runs:
        run_list()
elif review.open:
    with review:
        review_run(pick_run(workspace().runs.finished()))
else:
    with export:
        export_run(pick_run(workspace().runs.finished()))
        import_run()
