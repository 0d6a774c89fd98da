// Package bodyblob turns the body of a message into the blob that the store keeps, and back.
//
// A blob is the CRC-32 of its other bytes, a byte that names the coding, and the body in that coding.
// Each blob stands alone: with no shared dictionary, deleting it deletes all of the body.
package bodyblob

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// The codings. Stored blobs hold these numbers.
const (
	verbatim   = 0
	compressed = 1 // one Zstandard frame
)

const (
	checksumSize = 4
	headerSize   = checksumSize + 1
)

// Only bodies between these sizes are compressed.
const (
	// MinCompressed leaves out the short bodies. They take little of a browser's traffic, and unpacking
	// each would double the time of a search through an API's.
	MinCompressed = 16 << 10
	// maxCompressed is also the most that any blob can unpack to.
	maxCompressed = 128 << 20
)

// window is how far back the encoder looks for a repeat, and so about how much memory it keeps.
const window = 256 << 10

// ErrDamaged says that a blob is not as Pack made it.
var ErrDamaged = errors.New("a stored body is damaged")

// A Codec packs and unpacks blobs. It takes no memory before the first body that is compressed, and is safe for concurrent use.
type Codec struct {
	encoder func() (*zstd.Encoder, error)
	decoder func() (*zstd.Decoder, error)
}

// NewCodec returns a codec, which need not be closed.
func NewCodec() Codec {
	return Codec{
		encoder: sync.OnceValues(func() (*zstd.Encoder, error) {
			return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window),
				zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
		}),
		decoder: sync.OnceValues(func() (*zstd.Decoder, error) {
			return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxCompressed))
		}),
	}
}

// Pack returns the blob of a body. It builds the blob in buffer, if that has room.
func (c Codec) Pack(buffer, body []byte) ([]byte, error) {
	// The room is for a body that grows a little instead of shrinking, so that a long one is not copied again and again.
	blob := slices.Grow(buffer[:0], headerSize+len(body)+len(body)/1024)[:headerSize]
	blob[checksumSize] = verbatim
	if len(body) >= MinCompressed && len(body) <= maxCompressed {
		encoder, err := c.encoder()
		if err != nil {
			return nil, err
		}
		blob = encoder.EncodeAll(body, blob)
		blob[checksumSize] = compressed
	}
	// Saving less than an eighth, as of an image, is not worth unpacking at each read.
	if !IsCompressed(blob) || len(blob) > len(body)-len(body)/8 {
		blob = append(append(blob[:checksumSize], verbatim), body...)
	}
	binary.BigEndian.PutUint32(blob, crc32.ChecksumIEEE(blob[checksumSize:]))
	return blob, nil
}

// IsCompressed reports whether a blob holds its body compressed.
func IsCompressed(blob []byte) bool {
	return len(blob) > checksumSize && blob[checksumSize] == compressed
}

// Unpack appends the body in a blob to message.
func (c Codec) Unpack(message, blob []byte) ([]byte, error) {
	if len(blob) < headerSize || binary.BigEndian.Uint32(blob) != crc32.ChecksumIEEE(blob[checksumSize:]) {
		return nil, ErrDamaged
	}
	switch blob[checksumSize] {
	case verbatim:
		return append(message, blob[headerSize:]...), nil
	case compressed:
		decoder, err := c.decoder()
		if err != nil {
			return nil, err
		}
		if whole, err := decoder.DecodeAll(blob[headerSize:], message); err == nil {
			return whole, nil
		}
	}
	return nil, ErrDamaged
}
