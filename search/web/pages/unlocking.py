"""Serves the pages on which a browser gives the owner's token, and locks itself again."""

from aiohttp import web

from onefold.search.web import responses
from onefold.search.web.admission import unlocked
from onefold.search.web.frontend import session_cookie
from onefold.search.web.params import Params, form_of, own_page

routes = web.RouteTableDef()


@routes.get("/unlock")
async def unlock_page(request: web.Request) -> web.Response:
    back = own_page(Params(request.query).text("back"))
    return responses.page(request, "unlock.html", back=back, problem="")


@routes.post("/unlock")
async def unlock(request: web.Request) -> web.Response:
    form = await form_of(request)
    return unlocked(request, form.text("token"), own_page(form.text("back")))


@routes.post("/lock")
async def lock(request: web.Request) -> web.Response:
    response = responses.redirect("/")
    response.del_cookie(session_cookie(request))
    return response
