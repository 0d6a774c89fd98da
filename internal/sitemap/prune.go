package sitemap

import (
	"slices"
	"strings"

	"belay/internal/sitemap/mention"
)

// prune drops links that add nothing, since a large site has a great many. Each of those belongs to an entry that keeps
// enough others for its template to be learned again, and to a folder that keeps enough to show what it is like.
func (s *survey) prune(drafts []*draft) {
	const perEntry, perFolder, worthwhile = 200, 6, 2000
	spare := map[*named]bool{}
	for _, d := range drafts {
		if d.Done { // its mark may be on any of them
			continue
		}
		for _, n := range d.mentions[min(len(d.mentions), perEntry):] {
			if n.Mention.Kind == mention.Link && n.Mention != d.Mention && isSubset(n.Fields, d.mentions[0].Fields) {
				spare[n] = true
			}
		}
	}
	if len(spare) < worthwhile {
		return
	}
	inFolder := map[location]int{}
	var kept []named
	for i, n := range s.Mentions {
		path := strings.TrimSuffix(n.Mention.Shape, "/")
		folder := location{n.Mention.Target, path[:strings.LastIndexByte(path, '/')+1]}
		inFolder[folder]++
		if !spare[&s.Mentions[i]] || inFolder[folder] <= perFolder {
			kept = append(kept, n)
		}
	}
	if len(s.Mentions)-len(kept) >= worthwhile {
		s.Mentions, s.index, s.unsaved = kept, nil, worthSaving
	}
}

func isSubset(part, whole []Field) bool {
	return !slices.ContainsFunc(part, func(f Field) bool { return !slices.Contains(whole, f) })
}
