package store

import (
	"cmp"
	"database/sql"
	"errors"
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

// load returns the messages of an exchange, with no ID unless it meets the condition.
func (w *writer) load(id int64, condition string) (x httpmsg.Exchange, err error) {
	statement, err := w.prepare(`SELECT id, request, response FROM exchanges JOIN messages USING (id) WHERE id = ? AND ` + condition)
	if err != nil {
		return x, err
	}
	if err = statement.QueryRowContext(w.ctx, id).Scan(&x.ID, &x.Request, &x.Response); errors.Is(err, sql.ErrNoRows) {
		return x, nil
	}
	return x, err
}

// exchange returns all that is stored of one, with no ID if it is gone.
func (w *writer) exchange(id int64) (httpmsg.Exchange, error) {
	statement, err := w.prepare(selectExchange)
	if err != nil {
		return httpmsg.Exchange{}, err
	}
	x, err := scanExchange(statement.QueryRowContext(w.ctx, id), id)
	if errors.Is(err, ErrNotFound) {
		return httpmsg.Exchange{}, nil
	}
	return x, err
}

// arrivals returns an endpoint's exchanges that meet the condition and that the sieve has not had.
func (w *writer) arrivals(s *sieve, endpoint, condition string) ([]int64, error) {
	from := ` FROM exchanges WHERE endpoint = ? AND id > ? AND ` + condition + ` ORDER BY id`
	if first, err := w.id(`SELECT id`+from+` LIMIT 1`, []byte(endpoint), s.newest[endpoint]); first == 0 {
		return nil, err
	}
	return collect(w.ctx, w.tx, scanID, `SELECT id`+from, []byte(endpoint), s.newest[endpoint])
}

func scanID(rows *sql.Rows) (id int64, err error) {
	err = rows.Scan(&id)
	return id, err
}

func scanPair(rows *sql.Rows) (pair [2]int64, err error) {
	err = rows.Scan(&pair[0], &pair[1])
	return pair, err
}

// firstIn returns the oldest exchange in a bin that meets the condition and
// fits. It drops those that no longer meet it.
func (w *writer) firstIn(s *sieve, at bin, condition string, fits func(httpmsg.Exchange) bool) (int64, error) {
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
func (w *writer) findPartial(s *sieve, whole httpmsg.Exchange) (best int64, err error) {
	endpoint := endpointOf(whole)
	if err := w.siftPartial(s, endpoint); err != nil {
		return 0, err
	}
	// A scanner's request can differ from the browser's only after the cut, so its response must agree too.
	evidence := (whole.Source == httpmsg.FromBurpXML || whole.Source == httpmsg.FromBurp) && whole.Time.IsZero()
	most := 0
	for _, at := range s.reach(s.top(endpoint), whole) {
		size := 0
		id, err := w.firstIn(s, at, isPartial, func(partial httpmsg.Exchange) bool {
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

func (w *writer) siftPartial(s *sieve, endpoint string) error {
	ids, err := w.arrivals(s, endpoint, isPartial)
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

// replace puts a better version of an exchange in its place. Burp's rows keep the keys of what Burp shows.
func (w *writer) replace(id int64, x httpmsg.Exchange, d digest) error {
	x, err := w.withBestTarget(id, x)
	if err != nil {
		return err
	}
	s, at := Summarize(x), captured(x)
	return cmp.Or(
		w.exec(`UPDATE exchanges SET time = iif(?, ?, time), captured = ifnull(?, captured), host = ?, port = ?, tls = ?, guessed = ?,
			method = ?, path = ?, status = ?, type = ?, size = ?, partial = ?, stripped = ?, digest = ? WHERE id = ?`,
			at.Valid, x.Time.UnixMilli(), at, x.Target.Host, x.Target.Port, x.Target.TLS, x.Guessed,
			s.Method, s.Path, s.Status, s.Type, s.Size, partialColumn(x.Partial), x.Stripped, d[:], id),
		w.exec(`DELETE FROM unmended WHERE exchange = ?`, id),
		w.exec(`UPDATE messages SET request = ?, response = ?, note = ifnull(nullif(?, ''), note) WHERE id = ?`, x.Request, x.Response, x.Note, id))
}

// findWhole returns the oldest imported exchange that a partial row of Burp's
// is a part of, and that no other row has taken, or 0.
func (w *writer) findWhole(s *sieve, partial httpmsg.Exchange) (int64, error) {
	endpoint := endpointOf(partial)
	ids, err := w.arrivals(s, endpoint, isUnpulled)
	if err != nil {
		return 0, err
	}
	if len(ids) > 0 && s.newest[endpoint] != 0 { // the bins below were filled without them
		*s = *newSieve()
		return w.findWhole(s, partial)
	}
	if len(ids) > 0 {
		s.ids[s.top(endpoint)], s.newest[endpoint] = ids, ids[len(ids)-1]
	}
	if s.newest[endpoint] == 0 {
		return 0, nil
	}
	for _, r := range readingsOf(partial) {
		at, err := w.descend(s, s.top(endpoint), probesOf(r), partial)
		if err != nil {
			return 0, err
		}
		if id, err := w.firstIn(s, at, isUnpulled, r.fits); id != 0 || err != nil {
			return id, err
		}
	}
	return 0, nil
}

// descend follows the probes of x until few exchanges are left, and fills the bins on its way when first asked.
func (w *writer) descend(s *sieve, at bin, probes []probe, x httpmsg.Exchange) (bin, error) {
	const few = 4
	for _, p := range probes {
		if len(s.ids[at]) <= few {
			break
		}
		if s.addProbe(at, p) {
			if err := w.spread(s, at, p); err != nil {
				return 0, err
			}
		}
		at = s.below(at, p, x)
	}
	return at, nil
}

func (w *writer) spread(s *sieve, from bin, p probe) error {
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
