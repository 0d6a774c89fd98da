package known

import "math/bits"

// edges maps a 36-bit key to a node. With a million secrets a lookup costs one miss
// in the processor's cache, where the built-in map would cost three.
type edges struct {
	slots []uint64 // the hashed key, then the node's number plus one
	used  int
}

const nodeBits = 28

// hashKey is one to one, so equal results mean equal keys.
func hashKey(key uint64) uint64 { return key * 0x9e3779b97 << nodeBits }

// slot returns the slot of a hashed key, or the free one that it would take.
func (e *edges) slot(hashed uint64) *uint64 {
	mask := uint64(len(e.slots) - 1)
	for i := hashed >> (64 - bits.Len64(mask)); ; i = (i + 1) & mask {
		if slot := &e.slots[i]; *slot == 0 || *slot>>nodeBits == hashed>>nodeBits {
			return slot
		}
	}
}

func (e *edges) get(key uint64) (node int32, found bool) {
	if e.used == 0 {
		return 0, false
	}
	slot := *e.slot(hashKey(key))
	return int32(slot&(1<<nodeBits-1)) - 1, slot != 0
}

func (e *edges) reserve(n int) {
	if need := (e.used + n) * 4 / 3; need >= len(e.slots) {
		old := e.slots
		e.slots = make([]uint64, max(64, 1<<bits.Len(uint(need))))
		for _, slot := range old {
			if slot != 0 {
				*e.slot(slot) = slot
			}
		}
	}
}

func (e *edges) set(key uint64, node int32) {
	e.reserve(1)
	slot := e.slot(hashKey(key))
	if *slot == 0 {
		e.used++
	}
	*slot = hashKey(key) | uint64(node+1)
}
