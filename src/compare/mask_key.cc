#include "compare/mask_key.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <array>
#include <utility>
#include <vector>

#include "base/error.h"

namespace anydelta {
namespace {

const unsigned char* as_octets(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }

void require_openssl(bool worked) {
  if (!worked) throw_fault("OpenSSL cannot give HMAC-SHA-256 or AES, which `mask` needs. Check its configuration");
}

EVP_MAC_CTX* new_hmac_context() {
  const std::unique_ptr<EVP_MAC, void (*)(EVP_MAC*)> hmac(EVP_MAC_fetch(nullptr, "HMAC", nullptr), EVP_MAC_free);
  require_openssl(hmac != nullptr);
  return EVP_MAC_CTX_new(hmac.get());
}

}  // namespace

MaskKey MaskKey::missing(std::string problem) {
  MaskKey key;
  key.problem_ = std::move(problem);
  return key;
}

const std::string& MaskKey::secret() const {
  if (secret_.empty()) throw_usage(problem_);
  return secret_;
}

/// The secret is the message here and not the key, so no value in a source can have such a result as its hash.
std::string MaskKey::derive(std::string_view purpose) const { return ValueHasher(purpose).hash(secret()); }

std::string MaskKey::id() const { return to_hex(derive("anydelta key id").substr(0, 8)); }

void MaskKey::seal(std::span<Fingerprint> fingerprints) const {
  static_assert(sizeof(Fingerprint) == 16, "a fingerprint is one block of AES");
  if (fingerprints.empty()) return;
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  const std::string key = derive("anydelta fingerprints");
  std::vector<Fingerprint> sealed(fingerprints.begin(), fingerprints.end());
  auto* const blocks = reinterpret_cast<unsigned char*>(sealed.data());
  const auto size = static_cast<int>(fingerprints.size_bytes());
  int written = 0;
  require_openssl(cipher &&
                  EVP_EncryptInit_ex2(cipher.get(), EVP_aes_256_ecb(), as_octets(key), nullptr, nullptr) == 1 &&
                  EVP_EncryptUpdate(cipher.get(), blocks, &written, blocks, size) == 1 && written == size);
  // Zero says that a row has no fingerprint. Enciphered, it would make all such rows look alike.
  for (size_t i = 0; i < sealed.size(); ++i) {
    if (fingerprints[i]) fingerprints[i] = sealed[i];
  }
}

ValueHasher::ValueHasher(std::string_view secret) : context_(new_hmac_context(), EVP_MAC_CTX_free) {
  std::string digest = "SHA256";
  const std::array parameters{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                              OSSL_PARAM_construct_end()};
  require_openssl(context_ && EVP_MAC_init(context_.get(), as_octets(secret), secret.size(), parameters.data()) == 1);
}

std::string ValueHasher::hash(std::string_view value) {
  std::string result(32, '\0');
  size_t written = 0;
  require_openssl(
      EVP_MAC_init(context_.get(), nullptr, 0, nullptr) == 1 &&
      EVP_MAC_update(context_.get(), as_octets(value), value.size()) == 1 &&
      EVP_MAC_final(context_.get(), reinterpret_cast<unsigned char*>(result.data()), &written, result.size()) == 1);
  return result;
}

}  // namespace anydelta
