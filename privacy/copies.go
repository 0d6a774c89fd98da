package privacy

import (
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
)

// Erased stands where a secret has been removed for good.
const Erased = "[forgotten]"

// A CopyFinder finds the copies of some secrets and hosts, wherever a redactor that knows them would: also encoded
// or cut short. It serves to forget traffic without leaving or uncovering its secrets. It is not safe for concurrent use.
type CopyFinder struct {
	known  Known
	layers layerReader
	spans  detect.List
	eraser *pass
}

// NewCopyFinder returns a finder for those of the sightings that are Learnable.
func NewCopyFinder(of []Sighting) *CopyFinder {
	f := &CopyFinder{layers: layerReader{detector: detect.Detector{NoSecrets: true}}}
	for _, s := range of {
		if s.Learnable() && s.Kind != RecordID {
			f.known.add(s)
		}
	}
	f.known.set.Index()
	f.eraser = newPass(&Redactor{mode: Off, known: &f.known})
	f.eraser.search = known.Search{Secrets: known.Wordlike, Personal: true}
	return f
}

// InExchange calls found for each copy in x. The sighting holds nothing but
// the copy itself, which is enough for a redactor to go on hiding that copy.
func (f *CopyFinder) InExchange(x httpmsg.Exchange, found func(Sighting)) {
	f.inPieces(exchangePieces(x), found)
}

// InText is InExchange for any text.
func (f *CopyFinder) InText(text string, found func(Sighting)) {
	f.inPieces([]piece{{text: []byte(text)}}, found)
}

func (f *CopyFinder) inPieces(pieces []piece, found func(Sighting)) {
	for i := range pieces {
		f.layers.walk(f.layers.scan(&pieces[i]), func(l *layer) {
			f.spans.Reset()
			search := known.Search{Secrets: known.Wordlike, Personal: true, Hosts: true, Cut: l.cut, Shortened: true}
			f.known.set.Find(&f.spans, l.text, &l.findings, search)
			for n := range f.spans.Len() {
				span := f.spans.At(n)
				found(sightingOfCopy(span.In(l.text), span.Kind, l.cut && int(span.End) == len(l.text)))
			}
		})
	}
}

func sightingOfCopy(v []byte, kind detect.Kind, cut bool) Sighting {
	if kind == detect.Host {
		return Sighting{Kind: Host, Flags: uint8(detect.Named), Spelling: strings.ToLower(string(v))}
	}
	flags := detect.Named
	if cut {
		flags |= detect.Cut
	}
	// A small part of a secret, judged by itself, would pass for a common word. A key never does.
	if known.StrengthOf(decode.Unescape(v), kind, flags) == known.Common {
		kind = detect.Key
	}
	return Sighting{Kind: Kind(kind), Flags: uint8(flags), Spelling: string(v)}
}

// Erase returns text with Erased in the place of each copy of a secret.
func (f *CopyFinder) Erase(text string) string {
	var out strings.Builder
	copied := 0
	f.eraser.run([]piece{{text: []byte(text)}}, func(_ int, found spans) {
		for span := range found {
			out.WriteString(text[copied:span.Start] + Erased)
			copied = int(span.End)
		}
	})
	return out.String() + text[copied:]
}
