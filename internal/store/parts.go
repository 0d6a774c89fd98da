package store

// Exchanges holds the captured requests and responses.
type Exchanges struct{ *Store }

// Sent holds the requests that belay itself has sent.
type Sent struct{ *Store }

// Findings holds the engagement's findings.
type Findings struct{ *Store }

// Issues holds the issues of Burp's scanner.
type Issues struct{ *Store }

// Chats holds the saved chats.
type Chats struct{ *Store }

// Sightings holds the places where each secret was seen.
type Sightings struct{ *Store }

// Properties holds single named values.
type Properties struct{ *Store }

// Checks holds the queue of the local checks, and what they found besides findings.
type Checks struct{ *Store }

// ModelScans holds what the model scan has read already.
type ModelScans struct{ *Store }

// Inbox holds the items of Burp's Organizer.
type Inbox struct{ *Store }

// Sockets holds the WebSocket messages.
type Sockets struct{ *Store }

// Mirror holds belay's copy of the order of Burp's history.
type Mirror struct{ *Store }

// WatchedFiles holds the files of the watched folder that were imported.
type WatchedFiles struct{ *Store }

// Scopes holds the scope rules that are kept with the engagement.
type Scopes struct{ *Store }

func (s *Store) makeParts() {
	s.Exchanges = Exchanges{s}
	s.Sent = Sent{s}
	s.Findings = Findings{s}
	s.Issues = Issues{s}
	s.Chats = Chats{s}
	s.Sightings = Sightings{s}
	s.Properties = Properties{s}
	s.Checks = Checks{s}
	s.ModelScans = ModelScans{s}
	s.Inbox = Inbox{s}
	s.Sockets = Sockets{s}
	s.Mirror = Mirror{s}
	s.WatchedFiles = WatchedFiles{s}
	s.Scopes = Scopes{s}
}
