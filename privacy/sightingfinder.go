package privacy

import (
	"bytes"
	"slices"

	"belay/internal/httpmsg"
	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
)

// A SightingFinder lists what the rules find in traffic, whatever the mode and the settings.
// The zero value is ready. It keeps its working memory between calls, so it is not safe for concurrent use.
type SightingFinder struct{ layers layerReader }

// InExchange returns the sightings in an exchange, and one of its host. No secret that a model wrote is among them.
func (f *SightingFinder) InExchange(x httpmsg.Exchange) []Sighting {
	var all []Sighting
	if parseProvenance(x.Draft.Provenance).mode == Off { // no model wrote the request, or what it wrote may be real
		all = f.inPieces(exchangePieces(x)[requestHead:], writtenIndex{})
	} else {
		all = f.inModelsExchange(x)
	}
	for i := range all {
		all[i].locate(x)
	}
	return append(all, Sighting{Kind: Host, Flags: uint8(detect.Named), Spelling: x.Target.Host})
}

// inModelsExchange returns the sightings in the response to a request that a model wrote.
func (f *SightingFinder) inModelsExchange(x httpmsg.Exchange) []Sighting {
	all := f.inPieces(exchangePieces(x)[responseHead:], newWrittenIndex(x.Draft.Text))
	// A hidden value does not become an id because the model had it sent as one, and the server repeated that.
	sent := bytes.ToLower(decode.Unescape(x.Request))
	all = slices.DeleteFunc(all, func(s Sighting) bool {
		return s.Kind == RecordID && bytes.Contains(sent, bytes.ToLower([]byte(s.Spelling)))
	})
	// A random value that the model made up marks its payload, and must stay readable wherever that turns up.
	for _, s := range f.inPieces([]piece{{text: []byte(x.Draft.Text)}}, writtenIndex{}) {
		if s.Kind == Opaque && !bytes.Contains([]byte(x.Draft.Base), []byte(s.Spelling)) {
			all = append(all, Sighting{Kind: RecordID, Spelling: s.Spelling})
		}
	}
	return all
}

// InSocketMessage returns the sightings in a WebSocket message. It does not copy the payload, which can be very large.
func (f *SightingFinder) InSocketMessage(m httpmsg.SocketMessage) []Sighting {
	body := untypedPiece(m.Payload)
	body.body = true
	body.mediaType = "text/plain"
	body.cut = m.Partial && !body.withheld()
	body.dropHalfEscape()
	return f.inPieces([]piece{body}, writtenIndex{})
}

// inPieces lists each host only once. It leaves out what a model wrote, and the random values that the pieces explain.
func (f *SightingFinder) inPieces(pieces []piece, written writtenIndex) (all []Sighting) {
	f.layers.detector.Hosts = true
	hosts := map[string]bool{}
	var explained known.IDs
	for i := range pieces {
		f.layers.walk(f.layers.scan(&pieces[i]), func(l *layer) {
			add := func(span detect.Span) {
				v := span.In(l.text)
				if written.isOwnValue(v, span) || span.Kind == detect.Host && hosts[string(v)] {
					return
				}
				all = append(all, newSighting(&pieces[i], l, span))
				if span.Kind == detect.Host {
					hosts[string(v)] = true
				}
			}
			l.eachFound(add)
			for span := range l.findings.Opaque.All {
				add(l.flagIfCut(span))
			}
			for span := range l.findings.Explained.All {
				explained.Add(span.In(l.text))
				if span.Kind == detect.RecordID {
					add(span)
				}
			}
		})
	}
	return slices.DeleteFunc(all, func(s Sighting) bool {
		if s.Kind != Opaque {
			return false
		}
		explained.Index()
		return explained.Has([]byte(s.Spelling))
	})
}
