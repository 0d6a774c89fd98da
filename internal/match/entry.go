package match

// An Entry ties one row of Burp's history to the exchange that is stored for it.
type Entry struct {
	ID         int64 // of the row, from 1 up
	ExchangeID int64 // 0 for a row that could not be read, or that was a request of belay's to a model
	Fingerprint
}

// A Fingerprint lets a source that has no ids know a row of Burp's history again. The store keeps it without reading it.
type Fingerprint struct {
	Request  int64 // hashes of the request's parts
	Response int64 // likewise; 0 while there is no response
	Checksum int64 // of the request in its high half, and of the response in its low half
	// View stands for the row's note and for the extension's way to cut and redact. While it stays the same,
	// Burp shows an answered row the same. It is 0, as is Checksum, in a row that format 13 stored.
	View int64

	ResponseCutAway bool // the cut came before the response, so none will show
	Background      bool // a browser makes this request by itself, in any project
}

// Answered reports whether Burp has shown as much of a response as it will.
func (f Fingerprint) Answered() bool { return f.Response != 0 || f.ResponseCutAway }
