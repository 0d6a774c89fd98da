package store

import (
	"hash/maphash"
	"slices"

	"belay/internal/httpmsg"
)

// A sieve sorts exchanges by the bytes that Burp left of them, so that a partial
// one and its whole version meet in one bin however many start alike. It is a
// tree: the probes of a bin lead to those below it. A bin is known by a hash, so
// whatever is found there must still be compared.
type sieve struct {
	seed   maphash.Seed
	probes map[bin][]probe
	ids    map[bin][]int64  // in rising order
	newest map[string]int64 // for each endpoint, the last id that was put in
}

type bin uint64

// A probe looks at the two ends of one message.
type probe struct {
	message    int // 0 for the request, 1 for the response
	head, tail int
}

const wholeMessage = -1 // as a probe's head

func newSieve() *sieve {
	return &sieve{maphash.MakeSeed(), map[bin][]probe{}, map[bin][]int64{}, map[string]int64{}}
}

// endpointOf equals the column of that name. It leaves out the query, which burp-ai-agent may redact.
func endpointOf(x httpmsg.Exchange) string {
	line := lineOf(x.Request)
	return string(line[:min(len(line), 100)])
}

func (s *sieve) top(endpoint string) bin { return bin(maphash.String(s.seed, endpoint)) }

// probesOf goes from coarse to fine, so that no bin has more than a few probes.
func probesOf(r reading) (probes []probe) {
	const tailSize = 32
	for i, part := range r {
		if !part.open && len(part.pieces) == 1 {
			probes = append(probes, probe{i, wholeMessage, 0})
			continue
		}
		head := len(part.pieces[0])
		for _, step := range []int{512, 32, 1} {
			probes = append(probes, probe{i, head - head%step, 0})
		}
		if !part.open {
			probes = append(probes, probe{i, 0, min(tailSize, len(part.pieces[len(part.pieces)-1]))})
		}
	}
	return slices.DeleteFunc(slices.Compact(probes), func(p probe) bool { return p.head == 0 && p.tail == 0 })
}

// below returns the bin that a probe leads x to.
func (s *sieve) below(from bin, p probe, x httpmsg.Exchange) bin {
	head := messagesOf(x)[p.message]
	tail := head[max(0, len(head)-p.tail):]
	if p.head != wholeMessage {
		head = head[:min(len(head), p.head)]
	}
	return bin(maphash.Comparable(s.seed, [6]uint64{
		uint64(from), uint64(p.message), uint64(p.head), uint64(p.tail), maphash.Bytes(s.seed, head), maphash.Bytes(s.seed, tail),
	}))
}

// addProbe reports whether the probe is new to the bin.
func (s *sieve) addProbe(to bin, p probe) bool {
	if slices.Contains(s.probes[to], p) {
		return false
	}
	s.probes[to] = append(s.probes[to], p)
	return true
}

// addPartial puts an exchange at the end of the probes of each of its readings.
func (s *sieve) addPartial(x httpmsg.Exchange, at bin) {
	for _, r := range readingsOf(x) {
		end := at
		for _, p := range probesOf(r) {
			s.addProbe(end, p)
			end = s.below(end, p, x)
		}
		if !slices.Contains(s.ids[end][max(0, len(s.ids[end])-1):], x.ID) {
			s.ids[end] = append(s.ids[end], x.ID)
		}
	}
}

// reach returns every filled bin that some probes lead a whole exchange to.
func (s *sieve) reach(from bin, x httpmsg.Exchange) (bins []bin) {
	if len(s.ids[from]) > 0 {
		bins = append(bins, from)
	}
	for _, p := range s.probes[from] {
		bins = append(bins, s.reach(s.below(from, p, x), x)...)
	}
	return bins
}
