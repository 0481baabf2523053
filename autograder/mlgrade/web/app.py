"""The app itself: its token, its headers and its errors."""

import secrets
from pathlib import Path
from typing import Any

from flask import Flask, Response, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from mlgrade.classroom.marking import Marking
from mlgrade.classroom.pages import staff_prose
from mlgrade.classroom.store import Conflict
from mlgrade.errors import StaffError
from mlgrade.report.html.svg import svg
from mlgrade.report.terminal import points
from mlgrade.web import files, forms, views
from mlgrade.web.site import Site, label, link, marker_name, names_hidden, site

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:;"
    " connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)


def create_app(path: Path, token: str) -> Flask:
    """The app for a class folder. It answers only requests whose address has `?token=`."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 2**20
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.extensions["mlgrade"] = Site(Marking(path), token)
    app.before_request(_admit)
    app.after_request(_protect)
    app.url_defaults(lambda _, values: values.setdefault("token", token))
    app.register_error_handler(StaffError, _refuse)
    app.register_error_handler(HTTPException, _refuse)
    for blueprint in (views.pages, forms.forms, files.files):
        app.register_blueprint(blueprint)
    app.jinja_env.filters.update(points=lambda n: "–" if n is None else points(n), svg=svg)
    app.jinja_env.globals.update(label=label, markdown=_markdown, link=link)
    app.context_processor(_context)
    return app


def _admit() -> Response | None:
    """The token is never put in a cookie, so no other site's page can borrow it."""
    given = request.args.get("token", "").encode("utf-8", "replace")
    if not secrets.compare_digest(given, site().token.encode()):
        return Response("Open the link that `mlgrade mark` printed.\n", 403, mimetype="text/plain")
    # Only a script of the app's own can add a header, should a link ever leak to another site.
    if request.method not in ("GET", "HEAD") and "X-Marking" not in request.headers:
        return Response("Changes come only from the app's own pages.\n", 403, mimetype="text/plain")
    return None


def _protect(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response


def _refuse(error: StaffError | HTTPException) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        message, status = error.description, error.code or 500
    else:
        message, status = str(error), 409 if isinstance(error, Conflict) else 422
    if "X-Marking" in request.headers:
        return jsonify(message=message), status
    return render_template("error.html", message=message), status


def _context() -> dict[str, Any]:
    return {"marking": site().marking, "marker": marker_name(), "hidden": names_hidden()}


def _markdown(text: str, inline: bool = False) -> Markup:
    return Markup(staff_prose(site().marking.graded, text, inline))
