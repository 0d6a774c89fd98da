package store

import "belay/internal/store/bodyblob"

// unpackedBytes is the most that an unpackedBodies holds. That is room for the scripts of a large application.
const unpackedBytes = 16 << 20

// An unpackedBodies keeps, for one search, the compressed bodies that it has met twice. They are likely to come again.
type unpackedBodies struct {
	codec bodyblob.Codec
	met   idSet
	kept  map[int64][]byte
	bytes int
}

func newUnpackedBodies(codec bodyblob.Codec) *unpackedBodies {
	return &unpackedBodies{codec: codec, met: idSet{}, kept: map[int64][]byte{}}
}

// appendBody appends a body to buffer. It calls read for the body's blob unless it has kept the body.
func (u *unpackedBodies) appendBody(buffer []byte, id int64, read func(id int64) ([]byte, error)) ([]byte, error) {
	if body, kept := u.kept[id]; kept {
		return append(buffer, body...), nil
	}
	blob, err := read(id)
	if err != nil {
		return nil, err
	}
	whole, err := u.codec.Unpack(buffer, blob)
	if err == nil && bodyblob.IsCompressed(blob) {
		if u.met.has(id) {
			u.keep(id, whole[len(buffer):])
		}
		u.met.add(id)
	}
	return whole, err
}

// keep makes room for a copy of a body by dropping others at random.
func (u *unpackedBodies) keep(id int64, body []byte) {
	if len(body) > unpackedBytes {
		return
	}
	for other, dropped := range u.kept {
		if u.bytes+len(body) <= unpackedBytes {
			break
		}
		u.bytes -= len(dropped)
		delete(u.kept, other)
	}
	u.kept[id] = append([]byte(nil), body...)
	u.bytes += len(body)
}
