package store

// An idSet takes about a bit for each id, where ids are close together.
type idSet map[int64]uint64

func (s idSet) add(id int64)      { s[id/64] |= 1 << (id % 64) }
func (s idSet) has(id int64) bool { return s[id/64]&(1<<(id%64)) != 0 }
