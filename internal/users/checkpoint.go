package users

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"

	"belay/internal/store"
)

// rulesVersion must rise with any change to what the tracker stores or concludes, so that stored traffic is read again.
const rulesVersion = 5

const (
	fewestToSave = 200  // fewer exchanges are read again in no time
	farBehind    = 5000 // more exchanges take longer to read than a checkpoint does
)

// load replaces the tracker with the stored one, or with an empty one if none can be used.
func (d *Directory) load(ctx context.Context, generation int64) error {
	state, covers, err := d.store.Users.Checkpoint(ctx, rulesVersion)
	if err != nil {
		return err
	}
	d.tracker, d.read, d.unsaved = decodeTracker(state), covers, 0
	if d.tracker == nil || covers.Generation != generation {
		d.tracker, d.read = newTracker(), store.TrafficMark{Generation: generation}
	}
	return nil
}

// saveIfDue saves a checkpoint once it has fallen behind by a twentieth, so that saving costs little for each exchange.
func (d *Directory) saveIfDue(ctx context.Context) {
	d.saveAfter(ctx, max(fewestToSave, d.read.Exchange/20))
}

// saveAfter saves a checkpoint if so many exchanges are unsaved. A failure, as on a full disk, only costs the next process time.
func (d *Directory) saveAfter(ctx context.Context, unsaved int64) {
	if d.unsaved < unsaved {
		return
	}
	d.unsaved = 0
	var state bytes.Buffer
	if gob.NewEncoder(&state).Encode(d.tracker) == nil {
		summed := binary.BigEndian.AppendUint32(state.Bytes(), crc32.ChecksumIEEE(state.Bytes()))
		_ = d.store.Users.SaveCheckpoint(ctx, rulesVersion, summed, d.read)
	}
}

// decodeTracker returns nil for a state that is empty or damaged.
func decodeTracker(state []byte) *tracker {
	end := len(state) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(state[:end]) != binary.BigEndian.Uint32(state[end:]) {
		return nil
	}
	t := newTracker()
	if gob.NewDecoder(bytes.NewReader(state[:end])).Decode(t) != nil {
		return nil
	}
	return t
}
