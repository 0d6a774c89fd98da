package lab

import "regexp"

// LastMailedLink returns the last link to the site in the folder's file mail.txt, where an application appends its mail.
func (s *Site) LastMailedLink(f *Folder) string {
	s.t.Helper()
	links := regexp.MustCompile(regexp.QuoteMeta(s.URL)+`\S+`).FindAllString(f.Read("mail.txt"), -1)
	if links == nil {
		s.t.Fatalf("no mail has a link to %s", s.URL)
	}
	return links[len(links)-1]
}
