package detect

import (
	"encoding/binary"

	"belay/privacy/internal/layer"
	"belay/privacy/internal/word"
)

// A roleCache remembers short names, since a document repeats a few many times.
type roleCache [1024]struct {
	head, tail uint64
	role       word.Role
}

func (s *scanner) roleOf(start, end int) word.Role {
	size := end - start
	if size == 0 || size > 16 || start+16 > len(s.text) || s.roles == nil {
		return plainRole(s.text[start:end])
	}
	head := binary.LittleEndian.Uint64(s.text[start:]) & (1<<(8*uint(size)) - 1)
	tail := binary.LittleEndian.Uint64(s.text[start+8:]) & (1<<(8*uint(max(size-8, 0))) - 1)
	entry := &s.roles[(head^tail*31)*0x9e3779b97f4a7c15>>54]
	if entry.head != head || entry.tail != tail {
		entry.head, entry.tail, entry.role = head, tail, plainRole(s.text[start:end])
	}
	return entry.role
}

func plainRole(name []byte) word.Role {
	if !word.Only(name, word.Name) {
		name = layer.Plain(name)
	}
	return word.RoleOf(name)
}
