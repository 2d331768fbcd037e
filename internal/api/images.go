package api

// BuildImageArgs is for build_image.
type BuildImageArgs struct {
	ProjectArgs
	Profile string `json:"profile,omitempty" jsonschema:"A name of your choice, which start_run takes as image. Default: the one that the project uses."`
	Mode    string `json:"mode" jsonschema:"plan or build."`
	Digest  string `json:"digest,omitempty" jsonschema:"For build: that of the plan."`
	Ref     string `json:"ref,omitempty" jsonschema:"The branch or commit whose dependency files to take, if not the default branch."`
	WaitArgs
}

// Image is the result of build_image.
type Image struct {
	Status  string          `json:"status" jsonschema:"missing, building, built or failed"`
	Project string          `json:"project"`
	Profile string          `json:"profile"`
	Digest  string          `json:"digest"`
	Ref     string          `json:"ref"`
	Commit  string          `json:"commit"`
	Files   List[ImageFile] `json:"files"`
	Steps   List[string]    `json:"steps"`
	Hosts   List[string]    `json:"hosts" jsonschema:"All that the steps can reach, and only to read."`
	Cut     string          `json:"cut,omitempty"`
	Verdict string          `json:"verdict,omitempty"`
	Log     string          `json:"log,omitempty" jsonschema:"Its end. Untrusted: installers printed it."`
	Warning string          `json:"warning,omitempty"`
	Next    string          `json:"next"`
}

// ImageFile is a dependency file that an image is built from.
type ImageFile struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}
