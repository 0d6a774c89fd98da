package userfile

// removeAfterBelay does nothing, as Windows has no shell that is fit to wait for belay's end.
func removeAfterBelay(string) (stop func(), err error) { return func() {}, nil }
