"""A FastAPI application with games under /games. In this folder: REDIS_URL=... uvicorn embedded:app"""

import os
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from tictactoe import TicTacToe

import astragal

server = astragal.Server(games=[TicTacToe], redis_url=os.environ["REDIS_URL"], bot_delay=0.2)


@asynccontextmanager
async def lifespan(app):
    async with server:
        yield


app = FastAPI(lifespan=lifespan)
app.mount("/games", server.asgi)


@app.get("/", response_class=HTMLResponse)
def home():
    return '<h1>The club</h1><a href="games/">Play</a>'
