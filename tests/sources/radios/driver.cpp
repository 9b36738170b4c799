// A SoapySDR driver, `driver=lumentest`, that streams at the pace of a real radio and fails on request.
//
//   file=PATH        loop over these samples; without it, I and Q count the samples (low and high 15 bits)
//   file_freq=HZ     play the file only while tuned here, and else=PATH elsewhere
//   native=CS16      or CS8 or CF32; full_scale=N is what the driver claims
//   mtu=N            the most that one read returns; ragged=1 makes every read a random length
//   clock=0          give no timestamps
//   fifo=SECONDS     the radio's own buffer; a reader that is later than this gets an overflow
//   drop_at=N        lose 1000 samples at sample N, with an overflow, or without if silent=1
//   show_freq=1      Q is the tuning in MHz, which lags a retune by 20 ms of samples
//   faults=DIR       while DIR/unplug exists all calls fail, and while DIR/hang exists reads never return;
//                    DIR/stall stops the stream for good, and is removed once it has
//
// Like a B210, it offers only some rates and clamps gain to 76 dB.

#include <SoapySDR/Device.hpp>
#include <SoapySDR/Formats.hpp>
#include <SoapySDR/Registry.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <stdexcept>
#include <thread>
#include <unistd.h>

namespace {
using Clock = std::chrono::steady_clock;
using SoapySDR::Kwargs;

std::string text(const Kwargs &args, const char *key, const char *fallback = "") {
    return args.count(key) ? args.at(key) : fallback;
}

bool faulty(const Kwargs &args, const char *fault) {
    return args.count("faults") && access((args.at("faults") + "/" + fault).c_str(), F_OK) == 0;
}

void pause_for(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

class TestRadio : public SoapySDR::Device {
    const Kwargs args;
    const std::string native = text(args, "native", "CS16");
    // Read piece by piece, so that the samples do not count towards the sensor's memory.
    std::ifstream file{text(args, "file"), std::ios::binary}, elsewhere{text(args, "else"), std::ios::binary};
    double rate = 1e6, freq = 0, old_freq = 0, gain = 0;
    long long next = 0, settled_at = 0, drop_at = number("drop_at", "-1");
    bool stalled = false;
    Clock::time_point began = Clock::now();

    double number(const char *key, const char *fallback) const { return std::stod(text(args, key, fallback)); }
    long long captured() const { return std::chrono::duration<double>(Clock::now() - began).count() * rate; }
    void needs_cable() const {
        if (faulty(args, "unplug")) throw std::runtime_error("USB transfer failed");
    }

    void fill(char *out, size_t count) {
        const double file_freq = number("file_freq", "0");
        std::ifstream &loop = file_freq == 0 || file_freq == freq ? file : elsewhere;
        if (!loop.is_open()) {
            const bool show_freq = number("show_freq", "0");
            auto *pairs = reinterpret_cast<int16_t *>(out);
            for (long long n = next; n < next + (long long)count; n++) {
                *pairs++ = n & 0x7fff;
                *pairs++ = show_freq ? int((n < settled_at ? old_freq : freq) / 1e6) : (n >> 15) & 0x7fff;
            }
            return;
        }
        const size_t width = SoapySDR::formatToSize(native), size = loop.seekg(0, std::ios::end).tellg();
        for (size_t done = 0, part; done < count * width; done += part) {
            const size_t at = (next * width + done) % size;
            part = std::min(count * width - done, size - at);
            loop.seekg(at).read(out + done, part);
        }
    }

public:
    explicit TestRadio(const Kwargs &args) : args(args) {}

    std::string getHardwareKey() const override { return "TestRadio"; }
    size_t getNumChannels(const int direction) const override { return direction == SOAPY_SDR_RX; }
    std::string getNativeStreamFormat(const int, const size_t, double &full_scale) const override {
        full_scale = number("full_scale", native == "CS16" ? "32768" : native == "CS8" ? "128" : "1");
        return native;
    }
    void setAntenna(const int, const size_t, const std::string &name) override {
        if (name != "RX2") throw std::runtime_error("no antenna named " + name);
    }
    void setSampleRate(const int, const size_t, const double asked) override {
        rate = 40e6 / std::max(1.0, std::round(40e6 / asked));
    }
    double getSampleRate(const int, const size_t) const override { return rate; }
    void setFrequency(const int, const size_t, const double asked, const Kwargs &) override {
        needs_cable();
        old_freq = freq;
        freq = std::clamp(asked, 70e6, 6e9);
        settled_at = captured() + 0.02 * rate;
    }
    double getFrequency(const int, const size_t) const override { return freq; }
    SoapySDR::Range getGainRange(const int, const size_t) const override { return {0, 76}; }
    void setGain(const int, const size_t, const double asked) override { gain = std::clamp(asked, 0.0, 76.0); }
    double getGain(const int, const size_t) const override { return gain; }

    SoapySDR::Stream *setupStream(const int, const std::string &format, const std::vector<size_t> &,
                                  const Kwargs &) override {
        if (format != native) throw std::runtime_error("asked for " + format + ", not the native type");
        return reinterpret_cast<SoapySDR::Stream *>(this);
    }
    int activateStream(SoapySDR::Stream *, const int, const long long, const size_t) override {
        began = Clock::now();
        next = settled_at = 0;
        return 0;
    }
    int deactivateStream(SoapySDR::Stream *, const int, const long long) override {
        needs_cable();
        return 0;
    }

    int readStream(SoapySDR::Stream *, void *const *buffers, const size_t wanted, int &flags, long long &time_ns,
                   const long timeout_us) override {
        needs_cable();
        while (faulty(args, "hang")) pause_for(0.01);
        if (faulty(args, "stall")) stalled = unlink((args.at("faults") + "/stall").c_str()) == 0;
        if (stalled) {
            pause_for(timeout_us / 1e6);
            return SOAPY_SDR_TIMEOUT;
        }
        if (next == drop_at) {
            next += 1000;
            if (!number("silent", "0")) return SOAPY_SDR_OVERFLOW;
        }
        if (captured() - next > number("fifo", "0.1") * rate) {
            next = captured();
            return SOAPY_SDR_OVERFLOW;
        }
        long long count = std::min({double(wanted), number("mtu", "131072"), rate * timeout_us / 1e6});
        if (number("ragged", "0")) count = 1 + std::rand() % count;
        if (next < drop_at) count = std::min(count, drop_at - next);
        pause_for((next + count - captured()) / rate);
        fill(static_cast<char *>(buffers[0]), count);
        flags = number("clock", "1") ? SOAPY_SDR_HAS_TIME : 0;
        time_ns = std::llround(next * (1e9 / rate));
        next += count;
        return count;
    }
};

SoapySDR::KwargsList find(const Kwargs &args) {
    return faulty(args, "unplug") ? SoapySDR::KwargsList{} : SoapySDR::KwargsList{args};
}

SoapySDR::Device *make(const Kwargs &args) {
    if (faulty(args, "unplug")) throw std::runtime_error("no device found");
    return new TestRadio(args);
}

SoapySDR::Registry registration("lumentest", &find, &make, SOAPY_SDR_ABI_VERSION);
}  // namespace
