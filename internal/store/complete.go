package store

import (
	"slices"

	"belay/internal/httpmsg"
)

// The exchanges that wait for their other half. Each condition is that of an index.
const (
	isPartial  = `partial AND source IN ('burp', 'belay')` // what a file left partial is paired by earlierImports
	isUnpulled = `NOT pulled AND NOT partial AND captured IS NOT NULL AND source != 'belay'`
)

// mostMisfits bounds the comparisons in one bin. Only exchanges that differ
// after one of burp-ai-agent's marks, and nowhere else, share one and misfit.
const mostMisfits = 32

// arrivals returns an endpoint's exchanges that meet the condition and that the sieve has not had.
func arrivals(w *exchangeWriter, s *sieve, endpoint, condition string) ([]int64, error) {
	from := ` FROM exchanges WHERE endpoint = ? AND id > ? AND ` + condition + ` ORDER BY id`
	if first, err := w.id(`SELECT id`+from+` LIMIT 1`, []byte(endpoint), s.newest[endpoint]); first == 0 {
		return nil, err
	}
	return collect(w.ctx, w, scanID, `SELECT id`+from, []byte(endpoint), s.newest[endpoint])
}

// firstIn returns the oldest exchange in a bin that meets the condition and
// fits. It drops those that no longer meet it.
func firstIn(w *exchangeWriter, s *sieve, at bin, condition string, fits func(httpmsg.Exchange) bool) (int64, error) {
	for i := 0; i < min(len(s.ids[at]), mostMisfits); {
		ids := s.ids[at]
		switch x, err := w.load(ids[i], condition); {
		case err != nil:
			return 0, err
		case x.ID == 0:
			copy(ids[1:], ids[:i])
			s.ids[at] = ids[1:]
		case fits(x):
			return x.ID, nil
		default:
			i++
		}
	}
	return 0, nil
}

// agreement returns how many bytes of partial vouch that whole is the same exchange, or 0.
func agreement(partial, whole httpmsg.Exchange) int {
	for _, r := range readingsOf(partial) {
		if r.fits(whole) {
			return r.size()
		}
	}
	return 0
}

// findPartial returns the partial exchange that most bytes tie to an imported
// one, the oldest among equals, or 0.
func findPartial(w *exchangeWriter, s *sieve, whole httpmsg.Exchange) (best int64, err error) {
	endpoint := endpointOf(whole)
	if err := siftPartial(w, s, endpoint); err != nil {
		return 0, err
	}
	// A scanner's request can differ from the browser's only after the cut, so its response must agree too.
	evidence := (whole.Source == httpmsg.FromBurpXML || whole.Source == httpmsg.FromBurp) && whole.Time.IsZero()
	most := 0
	for _, at := range s.reach(s.top(endpoint), whole) {
		size := 0
		id, err := firstIn(w, s, at, isPartial, func(partial httpmsg.Exchange) bool {
			size = agreement(partial, whole)
			return size > 0 && (!evidence || len(partial.Response) > 0)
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

func siftPartial(w *exchangeWriter, s *sieve, endpoint string) error {
	ids, err := arrivals(w, s, endpoint, isPartial)
	for _, id := range ids {
		x, err := w.load(id, isPartial)
		if err != nil {
			return err
		}
		s.addPartial(x, s.top(endpoint))
		s.newest[endpoint] = id
	}
	return err
}

// holdsTheRest is false where a file may have left out what Burp had: a raw
// request its response, or a HAR the body.
func holdsTheRest(x httpmsg.Exchange) bool {
	if x.Source == httpmsg.FromBurpXML {
		return true
	}
	response := httpmsg.Parse(x.Response)
	return len(response.Body) > 0 || response.Get("Content-Length") == "0" || slices.Contains([]int{101, 204, 304}, response.Status())
}

// findWhole returns the oldest imported exchange that a partial row of Burp's
// is a part of, and that no other row has taken, or 0.
func findWhole(w *exchangeWriter, s *sieve, partial httpmsg.Exchange) (int64, error) {
	endpoint := endpointOf(partial)
	ids, err := arrivals(w, s, endpoint, isUnpulled)
	if err != nil {
		return 0, err
	}
	if len(ids) > 0 && s.newest[endpoint] != 0 { // the bins below were filled without them
		*s = *newSieve()
		return findWhole(w, s, partial)
	}
	if len(ids) > 0 {
		s.ids[s.top(endpoint)], s.newest[endpoint] = ids, ids[len(ids)-1]
	}
	if s.newest[endpoint] == 0 {
		return 0, nil
	}
	for _, r := range readingsOf(partial) {
		at, err := descend(w, s, s.top(endpoint), probesOf(r), partial)
		if err != nil {
			return 0, err
		}
		if id, err := firstIn(w, s, at, isUnpulled, r.fits); id != 0 || err != nil {
			return id, err
		}
	}
	return 0, nil
}

// descend follows the probes of x until few exchanges are left, and fills the bins on its way when first asked.
func descend(w *exchangeWriter, s *sieve, at bin, probes []probe, x httpmsg.Exchange) (bin, error) {
	const few = 4
	for _, p := range probes {
		if len(s.ids[at]) <= few {
			break
		}
		if s.addProbe(at, p) {
			if err := spread(w, s, at, p); err != nil {
				return 0, err
			}
		}
		at = s.below(at, p, x)
	}
	return at, nil
}

func spread(w *exchangeWriter, s *sieve, from bin, p probe) error {
	for _, id := range s.ids[from] {
		x, err := w.load(id, isUnpulled)
		if err != nil {
			return err
		}
		if x.ID != 0 {
			to := s.below(from, p, x)
			s.ids[to] = append(s.ids[to], id)
		}
	}
	return nil
}
