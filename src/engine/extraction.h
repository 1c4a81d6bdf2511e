#pragma once

#include "compare/comparison.h"
#include "compare/spool.h"
#include "config/project.h"

namespace anydelta {

class RemoteExtraction;

struct RunOptions {
  bool full = false;
  /// Makes the run a repair of the rows that meet it.
  std::string where;
  std::optional<Micros> as_of;
  bool allow_mass_delete = false;
  /// The first request may delete this many rows, whatever the guard says.
  uint64_t approved_deletes = 0;
  /// As in `ReadContext`.
  bool allow_repeats = false;
  bool activate = true;
  bool baseline = false;
  /// Nothing may change in the source.
  bool preview = false;
  /// Staged requests come before this one.
  bool behind_staged = false;
  /// Under `pick = "each"`, the pattern that the input's file was found by.
  std::string pattern;
  /// Read in place of the feed's own source, for a baseline.
  std::optional<SourceSettings> from;
  Resources resources;
};

/// One request's way from source to delta. It writes files into `out` and commits nothing, so a run, a dry run and a
/// diff all go through it.
class Extraction {
 public:
  /// `feed` is the state to start from, with its image in `stored`.
  Extraction(const FeedSettings& settings, const FeedRecord& feed, const DataFolder& stored, DataFolder out,
             const RunOptions& options);
  Extraction(const Extraction&) = delete;
  Extraction& operator=(const Extraction&) = delete;
  ~Extraction();

  /// Where a request is recorded before its commit, for reads that cannot simply be repeated.
  using Journal = std::function<void(const Request&)>;
  /// Reads the source and fills in the request. Returns the feed's next state, or nothing if the rows were only staged.
  /// `input_name` tells this input from others with the same content.
  std::optional<FeedRecord> extract(Request& request, const std::string& input_name = {}, const Journal& journal = {});
  /// Lets the method tidy up in the source. Call once the result of `extract` is committed.
  void after_commit(const Request& request);
  /// Applies the rows of a staged request.
  FeedRecord activate(Request& request);
  /// In a preview: the SQL that a run would use, if any.
  const std::string& statement() const { return statement_; }

 private:
  struct Read;
  std::optional<FeedRecord> extract_once(Request& request, const std::string& input_name, const Journal& journal,
                                         std::string doubt);
  void start_read(const std::string& doubt, const std::string& input_name, Request& request, const Journal& journal);
  void pump(Request& request, const std::function<void(const Inbound&)>& consume);
  RowRules rules_for(Source& source) const;
  /// Whether the digest of this name in `Read` differs from the stored one.
  bool is_edited(const std::string& digest) const;
  bool is_edited() const;
  std::string find_doubt() const;
  FeedRecord compare(Request& request, const Layout& start, const InboundStreams& streams);
  FoldRule fold_rule(const Request& request) const;

  const FeedSettings& settings_;
  const FeedRecord& feed_;
  DataFolder out_;
  const RunOptions& options_;
  Resources resources_;
  Image image_;
  std::string statement_;
  std::unique_ptr<Read> read_;
  std::unique_ptr<RemoteExtraction> remote_;
};

/// Throws a usage error if the feed has no key, and its method needs one.
void require_key_for_method(const FeedSettings& settings, bool keyed);
/// Marks a feed so that its next run compares in full, giving this reason.
void raise_doubt(MethodState& state, const std::string& reason);

}  // namespace anydelta
