"""The shards that new rooms are spread over. A room's id begins with its shard.

These 64 have evenly spaced Redis Cluster slots. More can be appended without moving any data; none may
be removed or reordered, since stored rooms and clients' cursors refer to them.
"""

_NAMES = """
mm 6q e0 e8 29 21 ap ax 0j kv dn df 3g wg gc xw 8g d6 t2 02 g3 4c 4z 4r 99 91 1d m5 fm yy va n8
7a k0 ce 8y pd 4d x9 x1 jf 1z zj b3 52 2w yg fs bk 9w rg ms af an 5b 5j c5 dp kh 0t ht xa he 44
"""

SHARDS = tuple(_NAMES.split())
