package bodyblob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func pack(t *testing.T, body []byte) []byte {
	t.Helper()
	blob, err := NewCodec().Pack([]byte("what the buffer held"), body)
	if err != nil {
		t.Fatal(err)
	}
	return blob
}

func text(size int) []byte { return bytes.Repeat([]byte("some text\n"), size/10+1)[:size] }

func TestOnlyALongBodyThatShrinksIsCompressed(t *testing.T) {
	image := make([]byte, 3*MinCompressed)
	_, _ = rand.NewChaCha8([32]byte{}).Read(image)
	for name, c := range map[string]struct {
		body       []byte
		compressed bool
	}{
		"empty":               {nil, false},
		"short":               {text(MinCompressed - 1), false},
		"long":                {text(MinCompressed), true},
		"longer than windows": {text(5*window + 1), true},
		"an image":            {image, false},
	} {
		blob := pack(t, c.body)
		if IsCompressed(blob) != c.compressed || c.compressed && len(blob) > len(c.body)/10 || len(blob) > len(c.body)+headerSize {
			t.Errorf("%s: %d bytes became %d", name, len(c.body), len(blob))
		}
		if got, err := NewCodec().Unpack([]byte("head"), blob); err != nil || string(got) != "head"+string(c.body) {
			t.Errorf("%s: got %d bytes, %v", name, len(got), err)
		}
	}
}

func TestEveryChangedBitAndEveryCutIsFound(t *testing.T) {
	codec := NewCodec()
	for _, blob := range [][]byte{pack(t, text(100)), pack(t, text(MinCompressed))} {
		for bit := range 8 * len(blob) {
			changed := slices.Clone(blob)
			changed[bit/8] ^= 1 << (bit % 8)
			for _, damaged := range [][]byte{changed, blob[:bit/8]} {
				if got, err := codec.Unpack(nil, damaged); !errors.Is(err, ErrDamaged) || got != nil {
					t.Fatalf("bit %d: got %d bytes, %v", bit, len(got), err)
				}
			}
		}
	}
}

func TestABlobWithARightChecksumIsStillChecked(t *testing.T) {
	var bomb bytes.Buffer
	stream, _ := zstd.NewWriter(&bomb, zstd.WithEncoderLevel(zstd.SpeedFastest)) // a stream does not state its size
	for range maxCompressed>>20 + 1 {
		_, _ = stream.Write(make([]byte, 1<<20))
	}
	if err := stream.Close(); err != nil {
		t.Fatal(err)
	}
	huge, _ := (&zstd.Header{HasFCS: true, FrameContentSize: 1 << 40, WindowSize: window}).AppendTo([]byte{compressed})
	for name, rest := range map[string][]byte{
		"an unknown coding": {compressed + 1, 'a'},
		"no frame":          {compressed, 'a', 'b', 'c', 'd', 'e'},
		"a huge size":       huge,
		"a bomb":            append([]byte{compressed}, bomb.Bytes()...),
	} {
		blob := append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(rest)), rest...)
		if got, err := NewCodec().Unpack(nil, blob); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got %d bytes, %v", name, len(got), err)
		}
	}
}
