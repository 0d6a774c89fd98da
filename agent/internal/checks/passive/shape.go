package passive

import (
	"bytes"
	"hash/crc32"
	"unicode"

	"belay/internal/httpmsg"
)

// A shape is a hash that is the same for responses that differ only in their data.
type shape uint64

// maxShaped is how much of a body decides its shape.
const maxShaped = 96_000

const noText shape = 0

// shapeOf sums the hashes of the distinct names in a body: the keys of JSON, or the tags of markup.
func shapeOf(response httpmsg.Message) shape {
	body, err := response.Text()
	if err != nil {
		return noText
	}
	body = bytes.TrimLeft(body[:min(len(body), maxShaped)], " \t\r\n\ufeff")
	sum := noText + 1
	seen := map[uint32]bool{}
	add := func(name []byte) {
		if hash := crc32.ChecksumIEEE(name); !seen[hash] {
			sum += shape(hash)
			seen[hash] = true
		}
	}
	switch {
	case len(body) == 0:
	case body[0] == '{' || body[0] == '[':
		for before := range bytes.SplitSeq(body[:max(0, bytes.LastIndex(body, []byte(`":`)))], []byte(`":`)) {
			// A key with a digit is likely an id, and so data.
			if key := before[bytes.LastIndexByte(before, '"')+1:]; !bytes.ContainsAny(key, "0123456789") {
				add(key)
			}
		}
	case body[0] == '<' || response.MediaType() == "text/html":
		_, tags, _ := bytes.Cut(body, []byte("<"))
		for tag := range bytes.SplitSeq(tags, []byte("<")) {
			add(tag[:len(tag)-len(bytes.TrimLeftFunc(tag, unicode.IsLetter))])
		}
	default:
		sum++
	}
	return sum
}
