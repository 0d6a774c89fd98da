package view

import (
	"cmp"

	"belay/internal/httpmsg"
)

// Hosts counts a list's rows by their target, so that the list can name its main one once.
type Hosts map[httpmsg.Target]int

// Main returns the target that has the most rows.
func (h Hosts) Main() (main httpmsg.Target) {
	most := 0
	for target, rows := range h {
		if rows > most || rows == most && cmp.Or(cmp.Compare(target.Host, main.Host), target.Port-main.Port) < 0 {
			main, most = target, rows
		}
	}
	return main
}

// OtherHost returns what a row must say of its target in a list whose main one is named already: nothing if they are the same.
func OtherHost(target, main httpmsg.Target) string {
	switch {
	case target == main || target.Host == "":
		return ""
	case target.Authority() == main.Authority():
		return target.URL("")
	}
	return target.Authority()
}

// MainHost returns how a list names its main target, which is empty if the rows have none.
func MainHost(main httpmsg.Target) string { return OtherHost(main, httpmsg.Target{}) }
