package packed

import "time"

// Timestamp writes a moment in ISO 8601, as every reader gives it. One with a zone is in UTC and
// ends in Z.
func Timestamp(moment time.Time, zoned bool) string {
	if zoned {
		return moment.UTC().Format(time.RFC3339Nano)
	}
	return moment.UTC().Format("2006-01-02T15:04:05.999999999")
}
