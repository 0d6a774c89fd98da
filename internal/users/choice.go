package users

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// A question is equal for requests that the same session of a user's fits best, if any fits.
type question struct {
	user    *group
	to      httpmsg.Target
	folders string // those of the user's cookie paths that the request is in
	kinds   string // of the request's credentials
}

func questionOf(u *group, to httpmsg.Target, path string, wanted []Credential) question {
	var folders, kinds strings.Builder
	for _, folder := range u.cookiePaths {
		if (httpmsg.JarCookie{Path: folder}).GoesTo("", path) {
			folders.WriteString(folder + "\n")
		}
	}
	for _, w := range wanted {
		fmt.Fprintf(&kinds, "%v %q %q %t\n", w.In, w.Name, w.scheme(), w.identifies() || w.mayBeSessionCookie())
	}
	return question{user: u, to: to, folders: folders.String(), kinds: kinds.String()}
}

// cookiePathsOf returns each path that some credential of the sessions is limited to.
func cookiePathsOf(sessions []*session) (paths []string) {
	for _, s := range sessions {
		for _, c := range s.Jar {
			paths = append(paths, c.Path)
		}
	}
	slices.Sort(paths)
	return slices.Clone(slices.Compact(paths))
}

// bestOffer returns the offer of the user's session that fits a request best. If there is none, takenAt may say where the
// user's credentials became another's. A user can have thousands of sessions, so the choice is kept for requests that are alike.
func (r *Roster) bestOffer(u *group, to httpmsg.Target, path string, wanted []Credential) (best offer, takenAt int64) {
	asked, candidates := questionOf(u, to, path, wanted), u.sessions
	if chosen, known := r.chosen.Load(asked); known {
		candidates, _ = chosen.([]*session)
	}
	for _, s := range candidates {
		o, taken := r.offerOf(s, u, to, path)
		takenAt = max(takenAt, taken)
		if len(o.own) == 0 {
			continue
		}
		o.weigh(wanted, path)
		state, _, _ := s.stateAt(r.now, o.own)
		o.dead = state == Dead
		if best.session == nil || o.compare(best) >= 0 {
			best = o
		}
	}
	nearnessCounts := best.fit == fitsNot || slices.ContainsFunc(wanted, func(w Credential) bool { return w.In == InQuery })
	if !nearnessCounts {
		r.chosen.Store(asked, []*session{best.session})
	}
	return best, takenAt
}
