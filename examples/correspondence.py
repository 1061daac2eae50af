"""A club for Ur by correspondence. docs/backend.md says how to run it."""

import os
import secrets
import time
from contextlib import asynccontextmanager
from typing import Annotated

import jwt
from fastapi import Depends, FastAPI, Header, HTTPException
from fastapi.security import HTTPBasic, HTTPBasicCredentials

import astragal

SECRET = os.environ["ASTRAGAL_SECRET"]
DAY = 86_400
PASSWORDS = {"ann": "lapis", "bob": "shell"}  # In place of your accounts.
INBOXES = {user: {} for user in PASSWORDS}  # In place of your database, and e-mail.

server = astragal.Server(
    redis_url=os.environ["REDIS_URL"],
    secrets=[SECRET],
    guests=False,
    who_creates="backend",
    private_rooms=True,
)


@asynccontextmanager
async def lifespan(app):
    async with server:
        yield


app = FastAPI(lifespan=lifespan)
app.mount("/games", server.asgi)


def signed_in(given: Annotated[HTTPBasicCredentials, Depends(HTTPBasic())]):
    password = PASSWORDS.get(given.username)
    if password is None or not secrets.compare_digest(given.password.encode(), password.encode()):
        raise HTTPException(401, headers={"WWW-Authenticate": "Basic"})
    return given.username


User = Annotated[str, Depends(signed_in)]
Key = Annotated[str | None, Header(min_length=1, max_length=40)]


@app.get("/token")
def token(user: User):
    claims = {"sub": user, "name": user.title(), "exp": int(time.time()) + 3600}
    return {"token": jwt.encode(claims, SECRET, "HS256")}


@app.post("/challenges/{opponent}")
async def challenge(user: User, opponent: str, idempotency_key: Key = None):
    if opponent == user or opponent not in PASSWORDS:
        raise HTTPException(404, "there is no such opponent")
    room = await server.rooms.create(
        "ur",
        {"clock": {"per_move": 3 * DAY}},
        seats=[{"player": player, "name": player.title()} for player in (user, opponent)],
        meta={"challenger": user},
        start=True,
        key=idempotency_key and f"{user}:{idempotency_key}",
    )
    return {"room": room["id"]}


@server.on("turn")
async def remind(event):
    INBOXES[event["player"]][event["id"]] = f"Your move in {event['room']}"


@server.on("finished")
async def report(event):
    for number, seat in enumerate(event["seats"]):
        outcome = "won" if number in event["result"]["winners"] else "did not win"
        INBOXES[seat["player"]][event["id"]] = f"You {outcome} in {event['room']}"


@app.get("/inbox")
def inbox(user: User):
    return list(INBOXES[user].values())
