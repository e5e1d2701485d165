"""The server behind `play --browser`: who may ask, and what."""

import logging
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from typing import Any

import flask
from flask import request
from werkzeug.exceptions import BadRequest, Forbidden, HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from sellsword.display.help import help_for
from sellsword.engine.records import ActionIndex
from sellsword.kernel.spec import Facts
from sellsword.support.checks import InputError, Model, integer
from sellsword_training.play.page import render
from sellsword_training.play.web.form import Form, fields_of, options_in
from sellsword_training.play.web.live import StaleError
from sellsword_training.play.web.lobby import Lobby

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 16 * 1024

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "connect-src 'self'; img-src data:; font-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Question(Model):
    """What a page sends. `game` and `at` say where it stands."""

    game: str | None = None
    live: str | None = None  # From the review of an earlier game: the game that was on the table.
    at: ActionIndex | None = None
    seen: tuple[ActionIndex | None, ...] = ()
    action: str = ""
    form: Form | None = None


def serve(lobby: Lobby, port: int, opens: bool) -> None:
    """Until Ctrl-C."""
    server, url = listen(lobby, port)
    try:
        lobby.open()
        print(f"Play {lobby.spec.title} at {url}\nPress Ctrl-C to stop.", flush=True)
        if opens:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.serve_forever()
    finally:
        server.server_close()
        file = lobby.close()
    if lobby.live:
        print(f"\nSaved in {file}.\n{lobby.next_step(lobby.live)}")


def listen(lobby: Lobby, port: int) -> tuple[BaseWSGIServer, str]:
    """A server that has yet to be run, and its page's address."""
    try:  # Left to itself, Werkzeug would end the process if the port is busy.
        listener = socket.create_server((LOOPBACK, integer(port, "port", 0, 65535)))
    except OSError as error:
        problem = f"can't listen on port {port}: {os.strerror(error.errno or 0)}"
        raise InputError(f"{problem}. Choose another with --port, or 0 for a free one") from None
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # Its log of requests would show the token.
    with listener:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        app = make_app(lobby, port, token)
        server = make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
    return server, f"http://{LOOPBACK}:{port}/?token={token}"


def make_app(lobby: Lobby, port: int, token: str) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    _guard(app, port, token)
    _add_pages(app, lobby, token)
    _add_requests(app, lobby)
    return app


def _guard(app: flask.Flask, port: int, token: str) -> None:
    """Any site that the user visits can send requests to loopback, and so can any user of this computer."""
    hosts = [f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")]

    @app.before_request
    def refuse_strangers() -> None:
        host = request.headers.get("Host")
        if host not in hosts:
            raise Forbidden(f"This server answers only as {hosts[0]}.")
        if request.headers.get("Origin") not in (None, f"http://{host}"):
            raise Forbidden("This server answers only its own page.")
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            raise Forbidden("Open the whole address that the command printed, with its token.")

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> flask.Response:
        if isinstance(error, HTTPException):
            return flask.Response(error.description, error.code, mimetype="text/plain")
        status = 409 if isinstance(error, StaleError) else 400 if isinstance(error, InputError) else 500
        return flask.Response(str(error), status, mimetype="text/plain")


def _add_pages(app: flask.Flask, lobby: Lobby, token: str) -> None:
    @app.get("/")
    def table() -> str:
        if (live := lobby.live) is None:
            return form()
        facts = {"next_step": lobby.next_step(live), "help": help_for(lobby.spec, live.session.game.options)}
        return render("play.html", lobby.spec, token=token, live=live, earlier=lobby.earlier, **facts)

    @app.get("/new")
    def form() -> str:
        fields, texts = [*fields_of(lobby.options, lobby.form.options)], help_for(lobby.spec, lobby.options)
        return render("start.html", lobby.spec, token=token, lobby=lobby, fields=fields, help=texts)

    @app.get("/review")
    def review() -> str:
        if (live := lobby.live) is None:
            return form()
        asked = lobby.any_game(request.args.get("game", live.id))
        return asked.finished().page(token, live.id) if asked.session.game.is_over else table()


def _add_requests(app: flask.Flask, lobby: Lobby) -> None:
    def add(name: str, answer: Callable[[Any], Facts | None]) -> None:
        app.add_url_rule(f"/{name}", name, lambda: answer(_question()) or {}, methods=["POST"])

    def frame(asked: Question) -> Facts:
        live = lobby.live
        return (
            live.frame(asked.at, asked.seen) if live and live.id == asked.game else {"game": live and live.id}
        )

    def guide(asked: Question) -> Facts:
        """How to play with the options that the form has now."""
        try:
            options = options_in(asked.form or lobby.form, lobby.spec, lobby.options, seed=0)
        except InputError:  # Deal will say why.
            return {}
        return {"markup": render("guide.html", lobby.spec, help=help_for(lobby.spec, options))}

    add("guide", guide)
    add("begin", lambda asked: lobby.begin(asked.game, asked.form))
    add("frame", frame)
    add("move", lambda asked: lobby.current(asked.game).move(asked.at, asked.action))
    add("hint", lambda asked: lobby.current(asked.game).hint(asked.at))
    add("take-over", lambda asked: lobby.current(asked.game).take_over(asked.at))
    add("ask-again", lambda asked: lobby.current(asked.game).ask_again(asked.at))
    add("step", lambda asked: lobby.any_game(asked.game).finished().step(asked.at))
    add("findings", lambda asked: lobby.any_game(asked.game).finished().findings())
    add("retry", lambda asked: lobby.retry(asked.live or asked.game, asked.game, asked.at))


def _question() -> Question:
    try:
        return Question.parse(request.get_json(), "request")
    except RecursionError:
        raise BadRequest("The request is nested too deeply.") from None
