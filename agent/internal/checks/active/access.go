package active

import (
	"fmt"
	"strconv"

	"belay/agent/internal/request"
	"belay/internal/access"
)

// MaxOthers is how many other users the identity check tries.
const MaxOthers = 5

const maxIDs = 3

func planAnonymous(s Subject) []Probe {
	if !s.LoggedIn {
		return nil
	}
	return []Probe{{Purpose: Purpose{As: access.Nobody}, Label: "no credentials"}}
}

func planIdentity(s Subject) (probes []Probe) {
	if !s.LoggedIn {
		return nil
	}
	for _, other := range s.Others[:min(len(s.Others), MaxOthers)] {
		probes = append(probes, Probe{Purpose: Purpose{As: other.Name}, Label: "the login of " + other.Shown})
	}
	return probes
}

// planIDs asks for the records next to each numeric id. It skips requests that change state, since those records may be
// someone else's.
func planIDs(s Subject) (probes []Probe) {
	if !s.LoggedIn || ChangesState(s.Request) {
		return nil
	}
	ids := s.ids()
	for _, p := range ids[:min(len(ids), maxIDs)] {
		id, _ := strconv.ParseInt(p.value, 10, 64) // 18 digits always fit
		for _, neighbour := range []string{fmt.Sprint(id - 1), fmt.Sprint(id + 1)} {
			edits := p.set(neighbour)
			if p.numeric {
				edits = p.with(request.Value(neighbour))
			}
			probes = append(probes, Probe{Purpose: Purpose{Parameter: p.name}, Label: "the id " + neighbour, Edits: edits})
		}
	}
	return probes
}

// judgeAccess reports the verdict of the access judge on a probe, which all three checks of access share.
func judgeAccess(j *judgement, i int) {
	proof := j.results[i].Access
	j.note("#%d is %s: %s", j.responses[i].id, proof.Verdict, proof.Reason)
	if f, isFault := proof.Finding(); isFault {
		f.WrittenIn = j.subject.Draft.Provenance
		j.record(f)
	}
}
