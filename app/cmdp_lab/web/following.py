"""A browser that shows a draft asks here for the next, which spares it a rerun of the page."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from cmdp_core.viz.scene import Scene
from cmdp_lab.web.jobs import JOBS, Job

PATIENCE_SECONDS = 0.5
"""With nothing new by then, the answer says only how the work is going."""


def progress_of(job: Job, shown: Scene) -> dict[str, object]:
    """What a player's message says while ``shown`` is a draft, and takes back when it is not."""
    if shown is job.scene:
        return {"draft": None}
    return {"draft": {"next": f"cmdp-lab/jobs/{job.name}/{shown.id}", "status": job.report}}


def next_draft(request: Request) -> Response:
    """No content means that the job has failed or is gone. A rerun of the page will say which."""
    job, shown = JOBS.named(request.path_params["job"]), request.path_params["shown"]
    newest = job and job.newer_than(shown, PATIENCE_SECONDS)
    if not job or not newest:
        return Response(status_code=204)
    news = {} if newest.id == shown else {"id": newest.id, "scene": newest.json}
    return JSONResponse(news | progress_of(job, newest), headers={"Cache-Control": "no-store"})
