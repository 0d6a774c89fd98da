package view

import "belay/internal/access"

// Requester returns a user's name as it stands in a sentence, where the name of a request with no login would not do.
func Requester(user string) string {
	if user == access.Nobody {
		return "no login"
	}
	return user
}
