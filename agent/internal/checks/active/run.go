package active

import (
	"fmt"
	"net/http"
	"slices"

	"belay/agent/internal/checks/judge"
	"belay/internal/access"
	"belay/internal/lazyregexp"
)

// A fate is what became of a probe.
type fate int

const (
	unreached fate = iota
	unwanted
	answered
	lost // it was not sent though it was wanted, or its response says nothing
)

// A Run follows one plan as it is sent, in order. It may end anywhere.
type Run struct {
	plan      *Plan
	fates     []fate
	responses []response
	proofs    map[ref]*judge.Proof
	notes     []string
	refused   bool   // the baseline was turned away
	calls     string // see Called
	polled    bool
	// inconclusive says that a probe may have failed for a reason of the request's own, so that finding nothing proves nothing.
	inconclusive bool

	traits   []traits        // of each response, once they were needed
	varies   map[string]bool // the regions that differed between two responses to the same request
	unsteady bool            // even the status did
}

// Begin starts a run of the plan, which it does not change.
func (p *Plan) Begin() *Run {
	n := len(p.Probes)
	return &Run{
		plan: p, fates: make([]fate, n), responses: make([]response, n), traits: make([]traits, n), varies: map[string]bool{},
	}
}

// Wants reports whether the next probe is to be sent, given the responses so far.
func (r *Run) Wants(i int) bool {
	switch wanted := r.plan.Probes[i].wanted; {
	case i > 0 && (r.refused || !r.answered(baseline)):
		return false
	case wanted != nil && !wanted(r):
		r.fates[i] = unwanted
		return false
	}
	r.fates[i] = lost // until Answer
	return true
}

// Answer takes the response to a probe, redacted and decoded, and the id of its exchange. It is empty if none came.
func (r *Run) Answer(i int, id int64, raw []byte) {
	resp := readResponse(id, raw)
	captured := r.plan.Subject
	switch {
	case !resp.AsksToSlowDown():
	case i == 0: // rate limiting says nothing about the request
		r.note("the baseline #%d got %d, so the captured response took its place", id, resp.status)
		resp = readResponse(captured.ID, captured.Response)
	default:
		r.note("#%d got %d and is not sent twice, so that part of the check was not judged; run it again", id, resp.status)
		resp = response{id: id}
	}
	r.responses[i] = resp
	if resp.status != 0 {
		r.fates[i] = answered
	}
	switch ref(i) {
	case baseline:
		r.checkBaseline(resp, readResponse(captured.ID, captured.Response))
	case r.plan.closing:
		if first := r.responses[baseline]; resp.turnsAway(first) {
			r.inconclusive = true
			r.note("#%d got %d where the first baseline got %d, so the session ended on the way; log in again and repeat the check",
				id, resp.status, first.status)
		}
	default:
		r.noteVariation(ref(i))
	}
}

var loginAddress = lazyregexp.New(`(?i)log[-_]?[io]n|sign[-_]?in|auth|sso`)

// turnsAway reports whether a response asks for a login or refuses, where an earlier one to the same request did not.
func (resp response) turnsAway(earlier response) bool {
	refuses := func(r response) bool {
		return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden ||
			r.status/100 == 3 && loginAddress().MatchString(r.Get("Location"))
	}
	return refuses(resp) && !refuses(earlier)
}

// checkBaseline ends the run if the request no longer gets in, since every probe would be turned away too.
func (r *Run) checkBaseline(now, captured response) {
	switch {
	case now.status == 0:
		r.note("the baseline got no response to compare with, so nothing was judged")
	case captured.status == 0:
	case now.turnsAway(captured):
		r.refused = true
		r.note("the baseline #%d got %d where #%d got %d, so nothing was judged; "+
			"if the session has expired, log in again and repeat the check", now.id, now.status, captured.id, captured.status)
	case now.status != captured.status && (captured.status != http.StatusNotModified || now.status != http.StatusOK):
		r.inconclusive = now.status >= http.StatusBadRequest
		r.note("the baseline #%d got %d where #%d got %d", now.id, now.status, captured.id, captured.status)
	}
}

func (r *Run) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

func (r *Run) answered(probes ...ref) bool {
	return !slices.ContainsFunc(probes, func(p ref) bool { return r.fates[p] != answered })
}

// AccessProofs returns the proofs that package judge must fill in before Report: those of the request as someone else, and
// those of neighbouring ids.
func (r *Run) AccessProofs() (others, neighbours []*judge.Proof) {
	r.proofs = map[ref]*judge.Proof{}
	for i, p := range r.plan.Probes {
		if !r.answered(ref(i)) || !isOfAccess(p.Check) {
			continue
		}
		proof := &judge.Proof{Cell: access.Cell{Baseline: r.responses[baseline].id, Sent: r.responses[i].id, As: p.As}}
		r.proofs[ref(i)] = proof
		if p.As == "" {
			neighbours = append(neighbours, proof)
		} else {
			others = append(others, proof)
		}
	}
	return others, neighbours
}
