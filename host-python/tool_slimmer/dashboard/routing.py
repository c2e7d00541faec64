"""What every route shares: the home that it works in, and how a refusal is answered."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from ..errors import InputError, SettingsError, ToolSlimmerError
from ..live.servers import UnknownServerError
from ..storage.config.editing import UnknownBackupError
from ..storage.home import Home


def refusal(status: int, error: str, message: str) -> HTTPException:
    return HTTPException(status, {"error": error, "message": message})


class Route(APIRoute):
    """Answers our errors, and input of the wrong shape, with a status and one sentence."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def handle(request: Request) -> Response:
            try:
                return await handler(request)
            except RequestValidationError as error:
                fault = error.errors()[0]
                status = 400 if fault["loc"][0] == "body" else 422
                raise refusal(status, "invalid_input", f"{fault['loc'][-1]}: {fault['msg']}") from error
            except (UnknownBackupError, UnknownServerError) as error:
                raise refusal(404, "not_found", str(error)) from error
            except SettingsError as error:
                raise refusal(400, "invalid_settings", f"in the tool_slimmer settings, {error}") from error
            except InputError as error:
                raise refusal(400, "invalid_input", str(error)) from error
            except ToolSlimmerError as error:
                raise refusal(503, "tool_slimmer_unavailable", str(error)) from error

        return handle


def _home(request: Request, name: Annotated[str, Query(alias="profile", pattern=r"^[\w-]*$")] = "") -> Home:
    """The dashboard's own home, or that of the Hermes profile which its switcher shows."""
    own: Home = request.state.tool_slimmer_home
    root = own.profiles().get(name) if name else own.root
    if root is None:
        raise refusal(404, "not_found", f"Hermes has no profile named {name}")
    return own if root == own.root else Home(root, root / "config.yaml")


CurrentHome = Annotated[Home, Depends(_home)]
