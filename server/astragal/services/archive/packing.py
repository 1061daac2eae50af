"""A room as the database holds it: a head with its config and state, and its history.

Released data must keep opening: change anything here only with a new FORMAT.

Updates are much alike, but for their values. So each is stored as the number of its template, and the values
go into a column for each field. That compresses a third better than the text does.
"""

import binascii
import itertools
import lzma
import re
import zlib
from collections.abc import Iterator

import msgspec

from astragal.redis.errors import Damaged
from astragal.room.errors import Unsupported
from astragal.store.rooms import Entry
from astragal.store.whole import WholeRoom

FORMAT = 1

_Template = tuple[bytes | int, ...]
"""Text; or a column, whose next value goes here; or ~N, to repeat this update's Nth value."""

_Column = bytearray | tuple[int, bytes]
"""Values, each after a control character that says how much of the one before stays, as most of a time does.
Or, for random hex digits, each value's size and all their bytes."""

_HEX = re.compile(rb"([0-9a-f]{2})+")
_VALUE = re.compile(rb'((?<=":")(?<!"type":")[\w:-]+|(?<=":)\d+|(?<=":\[)[\d,]+|^[\w.]+$)', re.MULTILINE)
_SHORTEST_REPEAT = 8
_LZMA = [{"id": lzma.FILTER_LZMA2, "dict_size": 2**18, "lc": 0, "pb": 0}]
# A head, or a list of templates, is too short to teach the compressor its words.
_USUAL_WORDS = (
    b'[{"type":"seated","seat":,"name":""}]\n\n{"type":"open","seats":[{"player":""},null]}\n"},{"type":'
    b'"started"},{"type":"game_started","number":,"first":,"position":"/8/4xx2 d 7 0 7 0","draw":}]\n\n{"type'
    b'":"sit","player":"[{"type":"entropy","seat":,"value":""},{"type":"moved","seat":,"from":"","to":"",'
    b'"captures":true,"rosette":true},{"type":"rolled","seat":,"draw":,"dice":[],"roll":},{"type":"passed",'
    b'"seat":}]\n\n{"type":"act","player":"","action":{"type":"move","from":""},"entropy":""}\n","captures":'
    b'false,"rosette":false},{"type":"game_over","number":,"winner":,"how":""},{"type":"victory","seat":,'
    b'"score":},{"type":"defeat","seat":},{"type":"finished","winners":[],"how":"","seed":""}]\n\n'
    b'{"format":3,"id":"","game":"ur","options":{"rules":"finkel","position":null,"first":null,"first_to":1,'
    b'"bot":null,"gear":false,"listed":false,"clock":null},"host":"guest:","seed":"=","fewest":2,"reserve":'
    b'null,"catalogue":null,"quickplay":false,"origin":"","opened_at":1,"private":false,"arranged":false,'
    b'"shared_options":["listed","clock"],"game_format":1,"open_moves":true,"meta":null,"seat_data":[],'
    b'"parent":null}\0{"format":3,"seq":1,"at":1,"keys":{"guest:"},"mix":"=","draws":1,"game":{"mine":1,'
    b'"theirs":1,"ply":1,"throw":1,"roll":1,"undo":[[1,[],false]]},"game_format":1,"turn":[1],"clock":{"left'
    b'":[],"running":[],"at":1},"clock_started":true,"used":{"guest:":[]},"revealed":true,"finished_at":1}\0'
    b'{"lineup":{"status":"finished","seats":[{"player":"guest:","name":""},{"player":"guest:","name":""}],'
    b'"result":{"winners":[0],"how":"home"},"seniority":["guest:"]},"scores":[{"name":"","score":1,"has_won":'
    b'true,"has_lost":false},{"name":"","score":0,"has_won":false,"has_lost":true}]}'
)


class _History(msgspec.Struct, array_like=True):
    templates: bytes
    updates: list[int]
    columns: list[_Column]


def pack(room: WholeRoom) -> tuple[bytes, bytes]:
    head = _deflate(b"\0".join((room.config, room.state, room.cold)))
    history = msgspec.msgpack.encode(_in_columns(room.history))
    return bytes([FORMAT]) + head, lzma.compress(history, check=lzma.CHECK_CRC32, filters=_LZMA)


def unpack_head(head: bytes) -> tuple[bytes, bytes, bytes]:
    """The config, the state and the cold state."""
    if head[:1] > bytes([FORMAT]):
        raise Unsupported(f"the room is archived in format {head[0]}; this node reads up to format {FORMAT}")
    try:
        config, state, cold = _inflate(head[1:]).split(b"\0")
    except (zlib.error, ValueError) as error:
        raise Damaged("the archived room cannot be read") from error
    return config, state, cold


def unpack(head: bytes, history: bytes, expiry: float) -> WholeRoom:
    parts = unpack_head(head)
    try:
        columns = msgspec.msgpack.decode(lzma.decompress(history), type=_History)
    except (lzma.LZMAError, msgspec.DecodeError) as error:
        raise Damaged("the archived room's history cannot be read") from error
    return WholeRoom(*parts, list(_entries(columns)), expiry)


def _deflate(text: bytes) -> bytes:
    compressor = zlib.compressobj(9, zdict=_USUAL_WORDS)
    return compressor.compress(text) + compressor.flush()


def _inflate(packed: bytes) -> bytes:
    decompressor = zlib.decompressobj(zdict=_USUAL_WORDS)
    text = decompressor.decompress(packed)
    if not decompressor.eof:
        raise zlib.error("it is cut short")
    return text


def _in_columns(entries: list[Entry]) -> _History:
    templates: dict[_Template, int] = {}
    fields: dict[bytes, int] = {}
    columns: dict[int, list[bytes]] = {}
    updates = []
    for entry in entries:
        *pieces, end = _VALUE.split(entry.version + b"\n" + entry.update)
        template: list[bytes | int] = []
        values: dict[bytes, int] = {}
        for place, (text, value) in enumerate(zip(pieces[::2], pieces[1::2], strict=True)):
            if len(value) >= _SHORTEST_REPEAT and values.setdefault(value, place) != place:
                template += (text, ~values[value])
                continue
            column = fields.setdefault(text[-8:], len(fields))  # The text ends in the field's name.
            columns.setdefault(column, []).append(value)
            template += (text, column)
        updates.append(templates.setdefault((*template, end), len(templates)))
    packed = _deflate(msgspec.msgpack.encode(list(templates)))
    return _History(packed, updates, list(map(_column, columns.values())))


def _column(values: list[bytes]) -> _Column:
    changes = bytearray()
    for before, value in itertools.pairwise([b"", *values]):
        kept = _shared(before, value)
        changes += b"%c%s" % (kept, value[kept:])
    digits = len(values[0])
    if len(changes) > digits * len(values) and all(len(v) == digits and _HEX.fullmatch(v) for v in values):
        return digits // 2, binascii.unhexlify(b"".join(values))
    return changes


def _shared(one: bytes, other: bytes) -> int:
    length, most = 0, min(len(one), len(other), 31)
    while length < most and one[length] == other[length]:
        length += 1
    return length


def _entries(history: _History) -> Iterator[Entry]:
    templates = msgspec.msgpack.decode(_inflate(history.templates), type=list[_Template])
    columns = list(map(_values, history.columns))
    for seq, number in enumerate(history.updates, 1):
        pieces: list[bytes] = []
        for part in templates[number]:
            if isinstance(part, bytes):
                pieces.append(part)
            else:
                pieces.append(next(columns[part]) if part >= 0 else pieces[2 * ~part + 1])
        version, _, update = b"".join(pieces).partition(b"\n")
        yield Entry(seq, version, update)


def _values(column: _Column) -> Iterator[bytes]:
    if isinstance(column, tuple):
        size, joined = column
        yield from (binascii.hexlify(joined[at : at + size]) for at in range(0, len(joined), size))
        return
    value = b""
    for found in re.finditer(rb"([\0-\x1f])([^\0-\x1f]*)", bytes(column)):
        value = value[: ord(found[1])] + found[2]
        yield value
