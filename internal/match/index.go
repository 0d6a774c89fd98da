package match

import (
	"hash/maphash"
	"slices"

	"belay/internal/httpmsg"
)

// MaxMisfits bounds the comparisons in one bucket. Exchanges share a bucket without
// fitting each other only if they differ after a placeholder and nowhere else.
const MaxMisfits = 32

// A Pool is the stored exchanges that wait for their other half: either the partial ones, or the whole ones.
type Pool interface {
	// After returns, in order, the ids above id of the exchanges with an Endpoint.
	After(endpoint string, id int64) ([]int64, error)
	// Load returns the ID and the messages of an exchange. The ID is 0 if the exchange has left the pool.
	Load(id int64) (httpmsg.Exchange, error)
}

// Endpoint returns the method and the start of the path, as in the store's column of that name.
// It leaves out the query, which may be redacted.
func Endpoint(x httpmsg.Exchange) string {
	line := MethodAndPath(x.Request)
	return string(line[:min(len(line), 100)])
}

// An Index sorts the exchanges of one pool by those of their bytes that survive a cut, so that a partial exchange and its
// whole version meet in one bucket however many start alike. It is a tree with a root for each endpoint: the probes
// of a bucket lead to the buckets below it. A bucket is known by a hash, so whatever is found there must still be compared.
//
// An Index serves either FindPartial or FindWhole, and reads from the pool only what it needs.
type Index struct {
	placeholders Placeholders
	seed         maphash.Seed
	probes       map[bucket][]probe
	ids          map[bucket][]int64 // in rising order
	newest       map[string]int64   // for each endpoint, the last id that was added
}

type bucket uint64

// A probe looks at so many bytes at the two ends of one message.
type probe struct {
	message    int // 0 for the request, 1 for the response
	head, tail int
}

// wholeMessage is the head of a probe that looks at every byte.
const wholeMessage = -1

// NewIndex returns an empty index.
func NewIndex(placeholders Placeholders) *Index {
	return &Index{
		placeholders: placeholders,
		seed:         maphash.MakeSeed(),
		probes:       map[bucket][]probe{},
		ids:          map[bucket][]int64{},
		newest:       map[string]int64{},
	}
}

// FindPartial returns the partial exchange that most bytes tie to a whole one, the oldest among equals, or 0.
func (ix *Index) FindPartial(partials Pool, whole httpmsg.Exchange) (best int64, err error) {
	endpoint := Endpoint(whole)
	if err := ix.addPartials(partials, endpoint); err != nil {
		return 0, err
	}
	// A scanner's request can differ from the browser's only after the cut, so its response must agree too.
	ofScanner := (whole.Source == httpmsg.FromBurpXML || whole.Source == httpmsg.FromBurp) && whole.Time.IsZero()
	most := 0
	for _, at := range ix.bucketsOf(whole, ix.root(endpoint)) {
		size := 0
		id, err := ix.firstIn(partials, at, func(partial httpmsg.Exchange) bool {
			size = ix.placeholders.agreement(partial, whole)
			return size > 0 && (!ofScanner || len(partial.Response) > 0)
		})
		if err != nil {
			return 0, err
		}
		if id != 0 && (size > most || size == most && id < best) {
			best, most = id, size
		}
	}
	return best, nil
}

// FindWhole returns the oldest whole exchange that a partial one is a part of, or 0.
func (ix *Index) FindWhole(wholes Pool, partial httpmsg.Exchange) (int64, error) {
	endpoint := Endpoint(partial)
	ids, err := wholes.After(endpoint, ix.newest[endpoint])
	if err != nil {
		return 0, err
	}
	if len(ids) > 0 && ix.newest[endpoint] != 0 { // the buckets below the root were filled without these
		*ix = *NewIndex(ix.placeholders)
		return ix.FindWhole(wholes, partial)
	}
	if len(ids) > 0 {
		ix.ids[ix.root(endpoint)] = ids
		ix.newest[endpoint] = ids[len(ids)-1]
	}
	if ix.newest[endpoint] == 0 {
		return 0, nil
	}
	for _, p := range ix.placeholders.patternsOf(partial) {
		at, err := ix.descend(wholes, ix.root(endpoint), p.probes(), partial)
		if err != nil {
			return 0, err
		}
		if id, err := ix.firstIn(wholes, at, p.fits); id != 0 || err != nil {
			return id, err
		}
	}
	return 0, nil
}

func (ix *Index) root(endpoint string) bucket { return bucket(maphash.String(ix.seed, endpoint)) }

// probes go from coarse to fine, so that no bucket has more than a few.
func (p pattern) probes() (probes []probe) {
	const tailSize = 32
	for i, message := range p {
		if !message.open && len(message.pieces) == 1 {
			probes = append(probes, probe{message: i, head: wholeMessage})
			continue
		}
		head := len(message.pieces[0])
		for _, step := range []int{512, 32, 1} {
			probes = append(probes, probe{message: i, head: head - head%step})
		}
		if !message.open {
			probes = append(probes, probe{message: i, tail: min(tailSize, len(message.pieces[len(message.pieces)-1]))})
		}
	}
	return slices.DeleteFunc(slices.Compact(probes), func(p probe) bool { return p.head == 0 && p.tail == 0 })
}

// below returns the bucket to which a probe leads x.
func (ix *Index) below(from bucket, p probe, x httpmsg.Exchange) bucket {
	head := [2][]byte{x.Request, x.Response}[p.message]
	tail := head[max(0, len(head)-p.tail):]
	if p.head != wholeMessage {
		head = head[:min(len(head), p.head)]
	}
	return bucket(maphash.Comparable(ix.seed, [6]uint64{
		uint64(from), uint64(p.message), uint64(p.head), uint64(p.tail), maphash.Bytes(ix.seed, head), maphash.Bytes(ix.seed, tail),
	}))
}

// addProbe reports whether the probe is new to the bucket.
func (ix *Index) addProbe(to bucket, p probe) bool {
	if slices.Contains(ix.probes[to], p) {
		return false
	}
	ix.probes[to] = append(ix.probes[to], p)
	return true
}

// addPartials puts each new exchange of an endpoint at the end of the probes of each of its patterns.
func (ix *Index) addPartials(partials Pool, endpoint string) error {
	ids, err := partials.After(endpoint, ix.newest[endpoint])
	for _, id := range ids {
		x, err := partials.Load(id)
		if err != nil {
			return err
		}
		for _, pattern := range ix.placeholders.patternsOf(x) {
			at := ix.root(endpoint)
			for _, p := range pattern.probes() {
				ix.addProbe(at, p)
				at = ix.below(at, p, x)
			}
			if there := ix.ids[at]; len(there) == 0 || there[len(there)-1] != x.ID {
				ix.ids[at] = append(there, x.ID)
			}
		}
		ix.newest[endpoint] = id
	}
	return err
}

// bucketsOf returns every filled bucket to which some probes lead a whole exchange.
func (ix *Index) bucketsOf(whole httpmsg.Exchange, from bucket) (buckets []bucket) {
	if len(ix.ids[from]) > 0 {
		buckets = append(buckets, from)
	}
	for _, p := range ix.probes[from] {
		buckets = append(buckets, ix.bucketsOf(whole, ix.below(from, p, whole))...)
	}
	return buckets
}

// descend follows the probes of a partial exchange until few whole ones are left.
// It fills the buckets on its way when first asked.
func (ix *Index) descend(wholes Pool, at bucket, probes []probe, partial httpmsg.Exchange) (bucket, error) {
	const few = 4
	for _, p := range probes {
		if len(ix.ids[at]) <= few {
			break
		}
		if ix.addProbe(at, p) {
			if err := ix.fillBelow(wholes, at, p); err != nil {
				return 0, err
			}
		}
		at = ix.below(at, p, partial)
	}
	return at, nil
}

func (ix *Index) fillBelow(wholes Pool, from bucket, p probe) error {
	for _, id := range ix.ids[from] {
		x, err := wholes.Load(id)
		if err != nil {
			return err
		}
		if x.ID != 0 {
			to := ix.below(from, p, x)
			ix.ids[to] = append(ix.ids[to], id)
		}
	}
	return nil
}

// firstIn returns the oldest exchange in a bucket that fits, or 0. It drops those that have left the pool.
func (ix *Index) firstIn(pool Pool, at bucket, fits func(httpmsg.Exchange) bool) (int64, error) {
	for i := 0; i < min(len(ix.ids[at]), MaxMisfits); {
		ids := ix.ids[at]
		x, err := pool.Load(ids[i])
		switch {
		case err != nil:
			return 0, err
		case x.ID == 0:
			copy(ids[1:], ids[:i])
			ix.ids[at] = ids[1:]
		case fits(x):
			return x.ID, nil
		default:
			i++
		}
	}
	return 0, nil
}
